# Builds on older and newer Debian, and the bundle where nothing is installed.
.PHONY: test-systems system-builds

$(BUILD)/systems/%.txt: tests/systems/build-on $(shell find Makefile contrib src -type f)
	@mkdir -p $(@D)
	@tests/systems/build-on $* $(@D) >$@.part 2>&1 || { tail -n 30 $@.part; exit 1; }
	@mv $@.part $@

system-builds:
	@contrib/install-deps build test fresh bundle vm
	@$(SUBMAKE) $(BUILD)/systems/bullseye.txt $(BUILD)/systems/trixie.txt test-programs bundle

test-systems: system-builds
	@$(BATS) --tap tests/systems | $(COUNT_RESULTS)
