# Discovery: what both ends share, a server's registration, and a channel's resolver.
pkginclude_HEADERS += lib/include/lull/discovery.h

libcore_la_SOURCES += \
	lib/discovery/dir.c lib/discovery/dir.h \
	lib/discovery/errand.c lib/discovery/errand.h \
	lib/discovery/registry.c lib/discovery/registry.h \
	lib/discovery/url.c lib/discovery/url.h \
	server/advertise.c server/advertise.h \
	server/register-dir.c \
	server/registration.c server/registration.h \
	client/follow-dir.c \
	client/follower.c client/follower.h \
	client/roster.c client/roster.h

LIBRARY_PROTOS += proto/etcd.proto
if HAVE_JANSSON
libcore_la_SOURCES += \
	lib/discovery/etcd.c lib/discovery/etcd.h \
	server/register-etcd.c \
	client/follow-etcd.c
nodist_libcore_la_SOURCES += proto/etcd.pb-c.c proto/etcd.lull.c
endif

if HAVE_CURL
libcore_la_SOURCES += \
	lib/discovery/consul.c lib/discovery/consul.h \
	server/register-consul.c \
	client/follow-consul.c
endif
