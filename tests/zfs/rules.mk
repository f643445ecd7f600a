# dmon on real ZFS pools, in the guest of tests/vm.
.PHONY: test-zfs zfs-guest

$(BUILD)/vm/zfs/built: tests/zfs/build-zfs $(BUILD)/vm/kernel/vmlinuz
	tests/zfs/build-zfs $(BUILD)/vm/kernel/vmlinuz $(@D)

zfs-guest:
	@contrib/install-deps build test vm zfs
	@$(SUBMAKE) $(BUILD)/vm/zfs/built

test-zfs: zfs-guest
	@$(SUBMAKE) $(BUILD)/dmon
	tests/zfs/boot $(BUILD)
	@$(BATS) --tap tests/zfs/pools.bats | $(COUNT_RESULTS)
