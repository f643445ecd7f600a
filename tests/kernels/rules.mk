# The guest of tests/vm on Debian's other kernels, and a short run on arm64.
.PHONY: test-kernels arm64-guest test-arm64 test-waits-on-trixie

# Linux 5.10, 6.1 and 6.12.
SUITES ?= bullseye bookworm trixie
ARM64_ROOT = $(abspath $(BUILD))/arm64/root

.PRECIOUS: $(BUILD)/vm-%/kernel/vmlinuz
$(BUILD)/vm-%/kernel/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel $(@D) $* amd64

$(BUILD)/arm64/kernel/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel $(@D) "$$(. /etc/os-release && echo "$$VERSION_CODENAME")" arm64 virtio_pci virtio_blk crc32c_generic ext4

$(BUILD)/arm64/fetched: tests/kernels/fetch-arm64
	tests/kernels/fetch-arm64 $(@D)

arm64-guest:
	@contrib/install-deps build test vm kernels
	@$(SUBMAKE) $(BUILD)/arm64/kernel/vmlinuz $(BUILD)/arm64/fetched
	@PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
		$(SUBMAKE) BUILD=$(BUILD)/arm64/build CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' \
		CFLAGS='-O2 -Werror' SYSROOT=$(ARM64_ROOT) all

# One pattern of reads shows that the curve works there; test-vm has all four, which take minutes.
test-kernel-%: export CURVES ?= uniform
test-kernel-%:
	@contrib/install-deps build test vm
	@$(SUBMAKE) $(BUILD)/vm-$*/kernel/vmlinuz $(BUILD)/dmon $(BUILD)/rig/workload $(BUILD)/rig/reread
	GUEST=vm-$* tests/vm/boot $(BUILD)
	@GUEST=vm-$* $(BATS) --tap tests/vm/stack.bats | $(COUNT_RESULTS)

# test-storage has this scene on the machine's own release.
test-waits-on-trixie:
	@contrib/install-deps build test vm
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz $(BUILD)/vm-trixie/kernel/vmlinuz test-programs
	GUEST=vm-trixie tests/vm/boot-storage $(BUILD) waits
	@GUEST=vm-trixie $(BATS) --tap --filter '^waits:' tests/vm/storage.bats | $(COUNT_RESULTS)

test-arm64: arm64-guest
	tests/kernels/boot-arm64 $(BUILD)
	@$(BATS) --tap tests/kernels/arm64.bats | $(COUNT_RESULTS)

test-kernels:
	@$(MAKE) --no-print-directory -k $(SUITES:%=test-kernel-%) test-waits-on-trixie test-arm64
