.PHONY: bench

$(BUILD)/rig/meter: tests/bench/meter.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $<

# ROWS names some of the functions row_* in tests/bench/run; the default is all.
bench:
	@contrib/install-deps build test bench
	@$(SUBMAKE) test-programs $(BUILD)/rig/meter
	BUILD=$(abspath $(BUILD)) tests/bench/run $(ROWS)
