# The README's pictures, from a recording that is staged for them.
.PHONY: screenshots

$(BUILD)/recording-screenshots:
	BUILD=$(abspath $(BUILD)) tests/screenshots/stage $@

screenshots:
	@contrib/install-deps build test incidents screenshots
	@$(SUBMAKE) test-programs
	@$(SUBMAKE) $(BUILD)/recording-screenshots
	BUILD=$(abspath $(BUILD)) tests/screenshots/take docs
