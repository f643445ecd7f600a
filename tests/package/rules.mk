.PHONY: test-package test-fresh

test-package:
	@contrib/install-deps build test deb package
	@$(SUBMAKE) test-programs
	@$(RUN_TESTS) tests/package/*.bats

test-fresh:
	@contrib/install-deps fresh
	tests/package/fresh
