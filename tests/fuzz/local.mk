# libFuzzer targets. `make fuzz` runs each for FUZZ_SECONDS, and `make fuzz-messages` runs one.
# They have objects of their own, so any configured tree will do. To add one, write NAME.c here,
# list it below, and give it seeds in seeds.py. What each run learns is kept in
# tests/fuzz/corpus/NAME, and an input that fails is saved as tests/fuzz/NAME-crash-*.
FUZZERS = client compressed handoff headers messages server targets
FUZZ_SECONDS = 10
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

FUZZED = $(libcore_la_SOURCES) $(nodist_libcore_la_SOURCES) $(SAMPLE_STUBS)
FUZZ_OBJECTS = $(patsubst %.c,tests/fuzz/objects/%.o,$(filter %.c,$(FUZZED)))

tests/fuzz/objects/%.o: %.c | $(BUILT_SOURCES)
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(DEFS) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(FUZZ_OBJECTS:.o=.d) tests/fuzz/objects/tests/*/*.d)

# An archive, so that a target may replace a file of the library, such as the clock.
tests/fuzz/objects/library.a: $(FUZZ_OBJECTS)
	$(AM_V_GEN)rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS:%=tests/fuzz/%): tests/fuzz/%: tests/fuzz/objects/tests/fuzz/%.o \
		tests/fuzz/objects/library.a
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(FUZZ_LINK) -o $@ \
		$(filter %.o,$^) $(filter %.a,$^) $(DEPS_LIBS)

# These two run on the simulation's clock and network.
FUZZ_LINK = -pthread
tests/fuzz/client tests/fuzz/server: FUZZ_LINK = $(SIMULATED_CALLS)
tests/fuzz/client tests/fuzz/server: tests/fuzz/objects/tests/fuzz/script.o \
	$(patsubst %.c,tests/fuzz/objects/%.o,$(filter %.c,$(SIMULATED_MACHINE)))

.PHONY: fuzz $(FUZZERS:%=fuzz-%) clean-fuzz
fuzz: $(FUZZERS:%=fuzz-%)
$(FUZZERS:%=fuzz-%): fuzz-%: tests/fuzz/%
	PYTHONPATH=$(srcdir)/tests $(PYTHON) -B $(srcdir)/tests/fuzz/seeds.py $* tests/fuzz/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
		-artifact_prefix=$<- tests/fuzz/corpus/$*

clean-local: clean-fuzz
clean-fuzz:
	rm -rf tests/fuzz/objects tests/fuzz/corpus $(FUZZERS:%=tests/fuzz/%)

EXTRA_DIST += $(FUZZERS:%=tests/fuzz/%.c) tests/fuzz/fuzz.h tests/fuzz/seeds.py \
	tests/fuzz/conversations.py tests/fuzz/script.c tests/fuzz/script.h
