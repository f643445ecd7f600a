# dmon on real storage stacks, under Debian's stock kernel in QEMU.
.PHONY: test-vm test-storage test-units units-guest vm-results storage-results sysroot-fixture storage-fixtures

$(BUILD)/vm/kernel/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel $(@D)

vm-results:
	@contrib/install-deps build test vm
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz $(BUILD)/dmon $(BUILD)/rig/workload $(BUILD)/rig/reread
	tests/vm/boot $(BUILD)

test-vm: vm-results
	@$(BATS) --tap tests/vm/stack.bats | $(COUNT_RESULTS)

# SCENES='thin nfs_counts' plays and judges only those of guest/storage/.
storage-results:
	@contrib/install-deps build test vm
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz $(BUILD)/dmon $(BUILD)/rig/workload $(BUILD)/rig/load
	tests/vm/boot-storage $(BUILD) $(SCENES)

test-storage: storage-results
	@$(BATS) --tap $(if $(SCENES),--filter "^($$(echo $(SCENES) | tr ' ' '|')):") tests/vm/storage.bats | $(COUNT_RESULTS)

$(BUILD)/vm/systemd-root.tar: tests/vm/make-systemd-root
	tests/vm/make-systemd-root $@

$(BUILD)/vm/deb.txt: $(shell find Makefile README.md contrib docs man src -type f)
	@mkdir -p $(@D)
	@$(SUBMAKE) deb >$@ 2>&1 || { tail -n 30 $@; exit 1; }

units-guest:
	@contrib/install-deps build test vm units deb
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz $(BUILD)/vm/systemd-root.tar $(BUILD)/vm/deb.txt $(BUILD)/rig/workload

test-units: units-guest
	tests/vm/boot-systemd $(BUILD)
	@$(BATS) --tap tests/vm/units.bats | $(COUNT_RESULTS)

# Records the guest's proc and sys again, for tests/cli/sysroot.bats.
sysroot-fixture: vm-results
	rm -rf tests/fixtures/sysroot
	cp -RP $(BUILD)/vm/out/sysroot tests/fixtures/sysroot

# The same for the storage guest and tests/cli/storage.bats.
storage-fixtures: SCENES = fixture_cgroups fixture_devices
storage-fixtures: storage-results
	for each in cgroups devices; do rm -rf tests/fixtures/sysroot-$$each && \
		cp -RP $(BUILD)/vm/storage/fixture_$$each/sysroot tests/fixtures/sysroot-$$each || exit; done
