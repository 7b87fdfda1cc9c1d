# A server on its host: the handoff, systemd and the admin port.
pkginclude_HEADERS += lib/include/lull/deploy.h

libcore_la_SOURCES += \
	server/admin.c server/admin.h \
	server/deploy.c server/deploy.h \
	server/handoff.c server/handoff.h \
	server/handoff-message.c server/handoff-message.h \
	server/metrics.c server/metrics.h \
	server/systemd.c server/systemd.h

check_PROGRAMS += tests/unit/test-deploy
TESTS += tests/unit/test-deploy
tests_unit_test_deploy_SOURCES = \
	tests/unit/deploy/handoff.c \
	tests/unit/deploy/metrics.c \
	tests/unit/net/link.c
tests_unit_test_deploy_LDADD = $(UNIT_LDADD)

PYTEST_FILES += \
	tests/drain/test_admin.py \
	tests/drain/test_certificates.py \
	tests/drain/test_descriptors.py \
	tests/drain/test_handoff.py \
	tests/drain/test_proxies.py \
	tests/drain/test_systemd.py
EXTRA_DIST += tests/drain/host.py
