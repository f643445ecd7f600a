# dmon on real storage stacks, under Debian's stock kernel in QEMU.
.PHONY: test-vm vm-results sysroot-fixture

$(BUILD)/vm/kernel/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel $(@D)

vm-results:
	@contrib/install-deps build test vm
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz $(BUILD)/dmon $(BUILD)/rig/workload
	tests/vm/boot $(BUILD)

test-vm: vm-results
	@$(BATS) --tap tests/vm | awk '{ print } /^ok / { passed++ } /^not ok / { failed++ } \
		END { printf "%d passed, %d failed\n", passed, failed; exit failed || !passed }'

# Records the guest's proc and sys again, for tests/cli/sysroot.bats.
sysroot-fixture: vm-results
	rm -rf tests/fixtures/sysroot
	cp -RP $(BUILD)/vm/out/sysroot tests/fixtures/sysroot
