/* Descriptions of services and methods. lull-rpcgen writes them. You write a lull_method yourself
 * only to make a call with raw bytes. */
#ifndef LULL_SERVICE_H
#define LULL_SERVICE_H

#include <lull/base.h>
#include <protobuf-c/protobuf-c.h>

LULL_BEGIN_DECLS

/* Bit 0: the requests are a stream. Bit 1: the responses are. */
typedef enum {
    LULL_UNARY,
    LULL_CLIENT_STREAMING,
    LULL_SERVER_STREAMING,
    LULL_BIDI_STREAMING
} lull_method_kind;

typedef struct {
    const char *path; /* "/package.Service/Method" */
    lull_method_kind kind;
    const ProtobufCMessageDescriptor *request, *response; /* NULL for raw bytes */
} lull_method;

typedef struct {
    const char *name; /* "package.Service" */
    const lull_method *methods;
    size_t n_methods;
    /* Calls the handler of methods[method] in the service's own struct of typed handlers. `request`
     * is NULL if the requests are a stream. Returns false if that handler is NULL. */
    bool (*invoke)(const void *handlers, size_t method, lull_call *call,
                   const ProtobufCMessage *request, void *arg);
    size_t handlers_size;
    /* For reflection: a FileDescriptorSet of the service's file and all that it imports. */
    lull_bytes descriptor_set;
} lull_service;

LULL_END_DECLS
#endif
