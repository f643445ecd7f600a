# Each fuzz_*.c is a libFuzzer target. `make test-fuzz` runs each briefly from a fixed seed;
# `make -j6 test-fuzz FUZZ_SECONDS=600` is a real search. An input that fails is kept under $(BUILD).
FUZZ_SECONDS ?= 4
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/fuzz_%)
FUZZ_PARSERS := $(filter $(addprefix $(BUILD)/src/,util/% model/% why/% store/% report/% output/formats/% output/probe_% \
	$(addprefix collect/,host/host.o sysroot.o block/% cgroup/% health/% files/% process/task_files.o waits/classify.o process/description.o \
	process/stuck_call.o)),$(OBJECTS))
FUZZ_MAKE = BUILD=$(BUILD)/fuzz CC=$(CLANG) TRACE=0 \
	CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link,float-cast-overflow'

FUZZ_SEEDS_diskstats = tests/fixtures/cases/*.txt
FUZZ_SEEDS_capture = tests/fixtures/cases/*.txt
FUZZ_SEEDS_log = tests/fixtures/log-format-1.csv tests/fuzz/seeds/log/*
FUZZ_SEEDS_paste = tests/fixtures/pastes/*
FUZZ_SEEDS_probe_csv = tests/fixtures/probe-format-1.csv
FUZZ_SEEDS_recording = tests/fuzz/seeds/recording/*
FUZZ_SEEDS_proc = tests/fuzz/seeds/proc/*
FUZZ_SEEDS_storage = tests/fuzz/seeds/storage/*
FUZZ_SEEDS_words = tests/fuzz/seeds/words/*

.PHONY: test-fuzz fuzz-programs

$(BUILD)/tests/fuzz/parsers.a: $(FUZZ_PARSERS) $(BUILD)/tests/fuzz/fuzz.o
	@rm -f $@
	$(AR) qcs $@ $^

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/parsers.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

fuzz-programs: $(FUZZ_PROGRAMS)

test-fuzz:
	@contrib/install-deps build fuzz
	@$(SUBMAKE) $(FUZZ_MAKE) fuzz-programs
	@$(MAKE) --no-print-directory -s $(FUZZ_MAKE) $(FUZZ_TARGETS:%=fuzz/%)

fuzz/%: $(BUILD)/tests/fuzz/fuzz_%
	@rm -rf $<.corpus && mkdir $<.corpus && cp $(FUZZ_SEEDS_$*) $<.corpus
	@$< -seed=1 -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 -artifact_prefix=$<. \
		$<.corpus 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
