.PHONY: bench

$(BUILD)/rig/meter: tests/bench/meter.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $<

# It writes with the product's own writer, so the files are as dmon would leave them.
$(BUILD)/rig/make-recording: $(BUILD)/tests/bench/make-recording.o $(filter-out %/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(wildcard $(BUILD)/tests/bench/*.d)

# It is only unpacked, since its package would switch on the machine's process accounting.
$(BUILD)/atop/usr/bin/atop:
	mkdir -p $(BUILD)/atop
	cd $(BUILD)/atop && apt-get download -qq atop && dpkg-deb --extract atop_*.deb .

# ROWS names some of the functions row_* in tests/bench/run; the default is all.
bench:
	@contrib/install-deps build test vm bench
	@$(SUBMAKE) test-programs $(BUILD)/vm/kernel/vmlinuz $(BUILD)/rig/meter $(BUILD)/rig/make-recording \
		$(BUILD)/atop/usr/bin/atop
	BUILD=$(abspath $(BUILD)) tests/bench/run $(ROWS)
