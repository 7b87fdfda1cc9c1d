bin_PROGRAMS += client/drill/lull-drill
client_drill_lull_drill_SOURCES = \
	client/drill/common.c client/drill/common.h \
	client/drill/deploy.c \
	client/drill/drill.c client/drill/drill.h \
	client/drill/ledger.c client/drill/ledger.h \
	client/drill/load.c client/drill/load.h \
	client/drill/main.c \
	client/drill/options.c client/drill/options.h \
	client/drill/port.c client/drill/port.h \
	client/drill/process.c client/drill/process.h \
	client/drill/relay.c client/drill/relay.h \
	client/drill/report.c client/drill/report.h
client_drill_lull_drill_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(DEPS_CFLAGS)
client_drill_lull_drill_LDADD = liblull.la $(DEPS_LIBS)

dist_man_MANS += client/drill/lull-drill.1

PYTEST_FILES += tests/drill/test_drill.py
EXTRA_DIST += tests/drill/grpcio_server.py server/examples/demo server/examples/demo-ledger.c
