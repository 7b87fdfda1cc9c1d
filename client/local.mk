pkginclude_HEADERS += lib/include/lull/client.h

libcore_la_SOURCES += \
	client/backend.c \
	client/backend.h \
	client/balancer.c \
	client/balancer.h \
	client/channel.c \
	client/channel.h \
	client/dns.c \
	client/dns.h \
	client/health.c \
	client/health.h \
	client/link.c \
	client/link.h \
	client/lookup.c \
	client/lookup.h \
	client/request.c \
	client/request.h \
	client/resolver.c \
	client/resolver.h \
	client/retry.c \
	client/retry.h

noinst_PROGRAMS += client/examples/hello-client
client_examples_hello_client_SOURCES = client/examples/hello-client.c
nodist_client_examples_hello_client_SOURCES = proto/hello.pb-c.c proto/hello.lull.c

include client/drill/local.mk
