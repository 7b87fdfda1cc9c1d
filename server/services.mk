# The services that every server has or can have: health and reflection.
libcore_la_SOURCES += \
	server/catalog.c server/catalog.h \
	server/health.c server/health.h \
	server/reflection.c server/reflection.h

LIBRARY_PROTOS += \
	proto/grpc/health/v1/health.proto \
	proto/grpc/reflection/v1/reflection.proto \
	proto/grpc/reflection/v1alpha/reflection.proto \
	proto/outline.proto
nodist_libcore_la_SOURCES += \
	proto/grpc/health/v1/health.pb-c.c proto/grpc/health/v1/health.lull.c \
	proto/grpc/reflection/v1/reflection.pb-c.c proto/grpc/reflection/v1/reflection.lull.c \
	proto/grpc/reflection/v1alpha/reflection.lull.c \
	proto/outline.pb-c.c
