/* Server reflection, v1 and v1alpha. */
#include "server/reflection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "grpc/reflection/v1/reflection.lull.h"
#include "grpc/reflection/v1alpha/reflection.lull.h"
#include "server/catalog.h"

#define TYPE(name) Lull__Grpc__Reflection__V1__##name
#define CONSTANT(name) LULL__GRPC__REFLECTION__V1__##name
#define ASKS(name) CONSTANT(SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name)
#define TELLS(name) CONSTANT(SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name)

struct lull__reflection {
    lull__catalog *catalog;
    TYPE(ListServiceResponse) list;
    lull__arena arena; /* of the list */
    int error;
};

/* A response, with room for whichever part it points to. */
typedef struct {
    TYPE(ServerReflectionResponse) response;
    TYPE(FileDescriptorResponse) files;
    TYPE(ExtensionNumberResponse) numbers;
    TYPE(ErrorResponse) error;
    lull__arena arena;
} answer;

static void tell_error(answer *out, lull_code code, const char *message)
{
    out->error = (TYPE(ErrorResponse))CONSTANT(ERROR_RESPONSE__INIT);
    out->error.error_code = code;
    out->error.error_message = (char *)message;
    out->response.message_response_case = TELLS(ERROR_RESPONSE);
    out->response.error_response = &out->error;
}

static void tell_file(const lull__catalog *catalog, const lull__catalog_file *file,
                      const char *not_found, answer *out)
{
    if (!file) {
        tell_error(out, LULL_NOT_FOUND, not_found);
        return;
    }
    out->files = (TYPE(FileDescriptorResponse))CONSTANT(FILE_DESCRIPTOR_RESPONSE__INIT);
    out->files.file_descriptor_proto =
        lull__catalog_with_imports(catalog, file, &out->arena, &out->files.n_file_descriptor_proto);
    out->response.message_response_case = TELLS(FILE_DESCRIPTOR_RESPONSE);
    out->response.file_descriptor_response = &out->files;
    if (!out->files.file_descriptor_proto)
        tell_error(out, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
}

static void tell_extensions(const lull__catalog *catalog, char *type, answer *out)
{
    if (!lull__catalog_find_symbol(catalog, type)) {
        tell_error(out, LULL_NOT_FOUND, "no such type");
        return;
    }
    out->numbers = (TYPE(ExtensionNumberResponse))CONSTANT(EXTENSION_NUMBER_RESPONSE__INIT);
    out->numbers.base_type_name = type;
    out->numbers.extension_number =
        lull__catalog_extensions(catalog, type, &out->arena, &out->numbers.n_extension_number);
    out->response.message_response_case = TELLS(ALL_EXTENSION_NUMBERS_RESPONSE);
    out->response.all_extension_numbers_response = &out->numbers;
    if (!out->numbers.extension_number)
        tell_error(out, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
}

static void tell(lull__reflection *self, const TYPE(ServerReflectionRequest) * request, answer *out)
{
    const lull__catalog *catalog = self->catalog;
    switch (request->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        tell_file(catalog, lull__catalog_find_file(catalog, request->file_by_filename),
                  "no such file", out);
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        tell_file(catalog, lull__catalog_find_symbol(catalog, request->file_containing_symbol),
                  "no such symbol", out);
        break;
    case ASKS(FILE_CONTAINING_EXTENSION):
        tell_file(catalog,
                  lull__catalog_find_extension(
                      catalog, request->file_containing_extension->containing_type,
                      request->file_containing_extension->extension_number),
                  "no such extension", out);
        break;
    case ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE):
        tell_extensions(catalog, request->all_extension_numbers_of_type, out);
        break;
    case ASKS(LIST_SERVICES):
        out->response.message_response_case = TELLS(LIST_SERVICES_RESPONSE);
        out->response.list_services_response = &self->list;
        break;
    default:
        tell_error(out, LULL_UNIMPLEMENTED, "the request asks nothing that this server knows of");
    }
}

static int respond(lull__reflection *self, lull_call *call,
                   const TYPE(ServerReflectionRequest) * request)
{
    answer out = {.response = CONSTANT(SERVER_REFLECTION_RESPONSE__INIT)};
    out.response.valid_host = request->host;
    out.response.original_request = (TYPE(ServerReflectionRequest) *)request;
    tell(self, request, &out);
    int r = lull_call_send(call, &out.response.base, LULL_NOWAIT);
    lull__arena_clear(&out.arena);
    return r;
}

/* A request is taken only when its response can be sent, so a slow reader holds nothing here. */
static void on_ready(lull_call *call, void *arg)
{
    int r = 0;
    while (r == 0 && lull_call_writable(call)) {
        const ProtobufCMessage *request;
        r = lull_call_recv(call, &lull__grpc__reflection__v1__server_reflection_request__descriptor,
                           &request, LULL_NOWAIT);
        if (r == 0) {
            lull_call_finish(call, LULL_OK, NULL);
            return;
        }
        if (r > 0)
            r = respond(arg, call, (const TYPE(ServerReflectionRequest) *)request);
    }
    /* Tools keep their stream open while they run, which must not hold up a drain. */
    if (r == -EAGAIN && lull_call_draining(call))
        lull_call_finish(call, LULL_UNAVAILABLE, "the server is leaving");
    else if (r < 0 && r != -EAGAIN)
        lull_call_finish(call, LULL_INTERNAL, "cannot answer: %s", strerror(-r));
}

static void on_call(lull_call *call, void *arg)
{
    static const lull_watcher watcher = {sizeof watcher, .ready = on_ready, .drain = on_ready};
    if (lull_call_watch(call, &watcher, arg) < 0)
        lull_call_finish(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
}

int lull__reflection_new(lull__reflection **ret, lull_server *server)
{
    static const lull__grpc_reflection_v1_server_reflection_handlers v1 = {on_call};
    static const lull__grpc_reflection_v1alpha_server_reflection_handlers v1alpha = {on_call};
    lull__reflection *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    int first = lull__grpc_reflection_v1_server_reflection_serve(server, &v1, self, LULL_ON_LOOP);
    int r = first;
    if (first >= 0 || first == -EEXIST)
        r = lull__grpc_reflection_v1alpha_server_reflection_serve(server, &v1alpha, self,
                                                                  LULL_ON_LOOP);
    if (first < 0 && r < 0) {
        free(self);
        return r;
    }
    *ret = self;
    /* A service cannot be taken back, so a failure to add the second waits for the start. */
    self->error = r < 0 && r != -EEXIST ? r : 0;
    return 0;
}

static int list_services(const lull_service *const *services, size_t count, lull__arena *arena,
                         TYPE(ListServiceResponse) * list)
{
    TYPE(ServiceResponse) *items = lull__arena_alloc(arena, count * sizeof *items);
    *list = (TYPE(ListServiceResponse))CONSTANT(LIST_SERVICE_RESPONSE__INIT);
    list->service = lull__arena_alloc(arena, count * sizeof(void *));
    if (!items || !list->service)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        items[i] = (TYPE(ServiceResponse))CONSTANT(SERVICE_RESPONSE__INIT);
        items[i].name = (char *)services[i]->name;
        list->service[list->n_service++] = &items[i];
    }
    return 0;
}

static void clear(lull__reflection *self)
{
    lull__catalog_free(self->catalog);
    self->catalog = NULL;
    lull__arena_clear(&self->arena);
}

int lull__reflection_index(lull__reflection *reflection, const lull_service *const *services,
                           size_t count)
{
    clear(reflection);
    int r = reflection->error;
    if (r == 0)
        r = list_services(services, count, &reflection->arena, &reflection->list);
    if (r == 0)
        r = lull__catalog_new(&reflection->catalog, services, count);
    return r < 0 ? lull__log_errno(r, "cannot set up reflection") : 0;
}

void lull__reflection_free(lull__reflection *reflection)
{
    if (!reflection)
        return;
    clear(reflection);
    free(reflection);
}
