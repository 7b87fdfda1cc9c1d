/* Writes X.lull.c: the lull_service of each service of a file. */
#include "rpcgen/source.h"
#include "rpcgen/views.pb-c.h"
#include "rpcgen/writers.h"

enum { BYTES_PER_LINE = 24 };

/* As numbers, since a string literal this long is not portable. */
static void put_descriptor_set(Text *out, const File *file)
{
    View__FileSet set = VIEW__FILE_SET__INIT;
    set.file = NEW(ProtobufCBinaryData, file->closure.count);
    EACH (const File, other, file->closure)
        set.file[set.n_file++] = other->descriptor;
    ProtobufCBinaryData bytes = pack(&set.base);

    const char *numbers[UINT8_MAX + 1];
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
        numbers[byte] = format("%3u,", byte);
    put(out, "\n/* For reflection: this file and all that it imports. */\n"
             "static const uint8_t descriptor_set[] = {");
    for (size_t i = 0; i < bytes.len; i++) {
        if (i % BYTES_PER_LINE == 0)
            put(out, "\n    ");
        put_bytes(out, numbers[bytes.data[i]], sizeof("255,") - 1);
    }
    put(out, "\n};\n");
}

static void put_methods(Text *out, const Service *service)
{
    static const char *const kinds[2][2] = {{"LULL_UNARY", "LULL_SERVER_STREAMING"},
                                            {"LULL_CLIENT_STREAMING", "LULL_BIDI_STREAMING"}};
    put(out, "\nconst lull_method %s_methods[] = {\n", service->stem);
    EACH (const Method, method, service->methods)
        put(out, "    {\"/%s/%s\", %s,\n     &%s__descriptor, &%s__descriptor},\n",
            service->is.full_name, method->is.name,
            kinds[method->request_stream][method->response_stream], method->request->c.lower,
            method->response->c.lower);
    put(out, "};\n");
}

static void put_invoke(Text *out, const Service *service)
{
    put(out, "\n");
    put_signature(out, format("static bool %s__invoke", service->stem),
                  "const void *table, size_t method, lull_call *call, "
                  "const ProtobufCMessage *request, void *arg");
    put(out, "\n{\n    const %s_handlers *handlers = (const %s_handlers *)table;\n", service->stem,
        service->stem);
    put(out, "    (void)handlers, (void)call, (void)request, (void)arg;\n    switch (method) {\n");
    EACH (const Method, method, service->methods) {
        const char *request = format("(const %s *)request, ", method->request->c.type);
        put(out, "    case %zu:\n        if (!handlers->%s)\n            return false;\n",
            method_at, method->member);
        /* The brackets keep a handler named `assert` from being taken for the macro. */
        put(out, "        (handlers->%s)(call, %sarg);\n        return true;\n", method->member,
            method->request_stream ? "" : request);
    }
    put(out, "    default:\n        return false;\n    }\n}\n");
}

static void put_service(Text *out, const Service *service)
{
    const char *stem = service->stem;
    if (service->methods.count > 0)
        put_methods(out, service);
    put_invoke(out, service);
    put(out, "\nconst lull_service %s_service = {\n    .name = \"%s\",\n", stem,
        service->is.full_name);
    if (service->methods.count > 0)
        put(out, "    .methods = %s_methods,\n    .n_methods = %zu,\n", stem,
            service->methods.count);
    put(out, "    .invoke = %s__invoke,\n    .handlers_size = sizeof(%s_handlers),\n", stem, stem);
    put(out, "    .descriptor_set = {descriptor_set, sizeof(descriptor_set)},\n};\n");
}

void write_services(Text *out, const File *file)
{
    put_source_start(out, file, ".lull.h");
    EACH (const Service, service, file->services) {
        if (service_at == 0)
            put_descriptor_set(out, file);
        put_service(out, service);
    }
}
