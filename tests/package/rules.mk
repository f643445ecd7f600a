.PHONY: test-package test-fresh

test-package:
	@contrib/install-deps build test deb package
	@$(SUBMAKE) test-programs
	$(BATS) tests/package

test-fresh:
	@contrib/install-deps fresh
	tests/package/fresh
