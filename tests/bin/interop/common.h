/* What interop-server and interop-client agree on. */
#pragma once

#include "interop.lull.h"

#define TYPE(name) Grpc__Testing__##name
#define INIT(name) GRPC__TESTING__##name##__INIT
#define STUB(name) grpc_testing_test_service_##name

#define ECHO_INITIAL "x-grpc-test-echo-initial"
#define ECHO_TRAILING "x-grpc-test-echo-trailing-bin"

/* gRPC's test authority and its server certificate, as Debian's grpc-go installs them. */
#define TEST_CREDENTIALS "/usr/share/gocode/src/google.golang.org/grpc/testdata/"

enum { MAX_PAYLOAD_BYTES = 16 << 20 };

/* `size` is at most MAX_PAYLOAD_BYTES. */
static inline TYPE(Payload) zeros(size_t size)
{
    static uint8_t body[MAX_PAYLOAD_BYTES];
    TYPE(Payload) payload = INIT(PAYLOAD);
    payload.body = (ProtobufCBinaryData){size, body};
    return payload;
}

static inline bool is_true(const TYPE(BoolValue) * value)
{
    return value && value->value;
}
