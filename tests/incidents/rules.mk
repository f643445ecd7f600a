# Staged incidents, with `dmon why` as the one who must name them.
.PHONY: test-incidents test-incidents-host test-incidents-guest
INCIDENT_FILES := device filesystem sharing programs asking

test-incidents:
	@contrib/install-deps build test vm incidents
	@$(SUBMAKE) test-programs $(BUILD)/vm/kernel/vmlinuz
	@$(MAKE) --no-print-directory -k test-incidents-host test-incidents-guest

# They mostly wait, so all files run at once.
test-incidents-host:
	@for file in $(INCIDENT_FILES); do $(BATS) --tap tests/incidents/$$file.bats >$(BUILD)/incidents-$$file.tap 2>&1 & done; wait
	@cat $(INCIDENT_FILES:%=$(BUILD)/incidents-%.tap) | $(COUNT_RESULTS)

test-incidents-guest:
	@tests/incidents/play-guest $(BUILD)
	@$(BATS) --tap tests/incidents/guest.bats | $(COUNT_RESULTS)
