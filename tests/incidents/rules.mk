# Incidents are staged on real devices, and kept as recordings that tests/cli/incidents.bats replays.
# ONLY='a part of its name' stages just those.
.PHONY: stage-incidents test-incidents
INCIDENTS ?= tests/fixtures/incidents
INCIDENT_FILES := $(filter-out %/guest.bats,$(wildcard tests/incidents/*.bats))

stage-incidents:
	@contrib/install-deps build test incidents
	@$(SUBMAKE) test-programs
	@INCIDENTS=$(abspath $(INCIDENTS)) JOBS=$${JOBS:-2} $(RUN_TESTS) $(INCIDENT_FILES)

# Stages them anew, and leaves the fixtures as they are. Arrays, swap and cgroups need a guest.
test-incidents:
	@contrib/install-deps vm
	@rm -rf $(BUILD)/incidents
	@$(SUBMAKE) $(BUILD)/vm/kernel/vmlinuz
	@$(MAKE) --no-print-directory stage-incidents INCIDENTS=$(BUILD)/incidents
	@tests/incidents/boot $(BUILD)
	@INCIDENTS=$(abspath $(BUILD))/incidents $(RUN_TESTS) tests/cli/incidents.bats tests/incidents/guest.bats
