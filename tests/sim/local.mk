# The simulation of the drain. Its own clock, poller, threads and sockets come before libcore.la on
# the linker's command line, and so take the place of the library's.
SIMULATED_MACHINE = \
	tests/sim/leaks.c tests/sim/leaks.h \
	tests/sim/ledger.c tests/sim/ledger.h \
	tests/sim/network.c tests/sim/network.h \
	tests/sim/poller.c tests/sim/poller.h \
	tests/sim/socket.c \
	tests/sim/tap.c tests/sim/tap.h \
	tests/sim/world.c tests/sim/world.h
SIMULATION = $(SIMULATED_MACHINE) \
	tests/sim/attempt.c \
	tests/sim/channel.c \
	tests/sim/client.h \
	tests/sim/plain.c tests/sim/plain.h \
	tests/sim/plan.c tests/sim/plan.h \
	tests/sim/run.c tests/sim/run.h \
	tests/sim/service.c tests/sim/service.h \
	tests/sim/verdict.c
SIMULATED_CALLS = $(AM_LDFLAGS) -Wl,--wrap=pthread_cond_wait,--wrap=pthread_cond_clockwait \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc,--wrap=reallocarray \
	-Wl,--wrap=strdup,--wrap=free,--wrap=sched_getaffinity

check_PROGRAMS += tests/sim/simulate
TESTS += tests/sim/simulate
tests_sim_simulate_SOURCES = tests/sim/main.c $(SIMULATION)
tests_sim_simulate_LDFLAGS = $(SIMULATED_CALLS)

check_PROGRAMS += tests/sim/test-cases
TESTS += tests/sim/test-cases
tests_sim_test_cases_SOURCES = tests/sim/cases.c tests/sim/model.c $(SIMULATION)
tests_sim_test_cases_LDFLAGS = $(SIMULATED_CALLS)
tests_sim_test_cases_LDADD = $(UNIT_LDADD)

# check-mutations writes mutant.c.
EXTRA_PROGRAMS += tests/sim/mutant
tests_sim_mutant_SOURCES = $(tests_sim_simulate_SOURCES)
nodist_tests_sim_mutant_SOURCES = tests/sim/mutant.c
tests_sim_mutant_LDFLAGS = $(SIMULATED_CALLS)
CLEANFILES += tests/sim/mutant tests/sim/mutant.c tests/sim/mutant.log
EXTRA_DIST += tests/sim/check-mutations

$(tests_sim_simulate_OBJECTS) $(tests_sim_test_cases_OBJECTS): | $(nodist_wellknown_HEADERS)
