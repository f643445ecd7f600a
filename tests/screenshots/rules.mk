# The README's pictures, from a recording that tests/screenshots/stage has made.
.PHONY: screenshots

screenshots:
	@contrib/install-deps build test screenshots
	@$(SUBMAKE) all
	BUILD=$(abspath $(BUILD)) tests/screenshots/take docs
