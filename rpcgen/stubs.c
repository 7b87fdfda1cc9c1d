/* Writes X.lull.h: typed wrappers around lull's calls, for each service of a file. */
#include "rpcgen/source.h"
#include "rpcgen/writers.h"

const char *handler_parameters(const Method *method)
{
    if (method->request_stream)
        return "lull_call *call, void *arg";
    /* A server must serve a deprecated type too, and its tag draws no warning. */
    return format("lull_call *call, const %s%s *request, void *arg",
                  method->request->is.deprecated ? "struct " : "", method->request->c.type);
}

static void put_stub(Text *out, const char *head, const char *parameters, const char *body)
{
    put(out, "\n");
    put_signature(out, format("static inline%s", head), parameters);
    put(out, "\n{\n    %s\n}\n", body);
}

static void put_sender(Text *out, const Method *method, const char *role, const Message *type)
{
    put_stub(out, format(" int %s_send_%s", method->stem, role),
             format("lull_call *call, const %s *%s, lull_wait how", type->c.type, role),
             format("return lull_call_send(call, (const ProtobufCMessage *)%s, how);", role));
}

static void put_receiver(Text *out, const Method *method, const char *role, const Message *type)
{
    put_stub(
        out, format(" int %s_recv_%s", method->stem, role),
        format("lull_call *call, const %s **ret, lull_wait how", type->c.type),
        format("const ProtobufCMessage *message = NULL;\n"
               "    int r = lull_call_recv(call, &%s__descriptor, ret ? &message : NULL, how);\n"
               "    if (r > 0 && ret)\n"
               "        *ret = (const %s *)message;\n"
               "    return r;",
               type->c.lower, type->c.type));
}

static void put_server_stubs(Text *out, const Method *method)
{
    if (method->request_stream)
        put_receiver(out, method, "request", method->request);
    if (method->response_stream)
        put_sender(out, method, "response", method->response);
    else
        put_stub(out, format(" int %s_reply", method->stem),
                 format("lull_call *call, const %s *response", method->response->c.type),
                 "return lull_call_reply(call, (const ProtobufCMessage *)response);");
}

/* Only the stubs that start a call are marked as deprecated: servers must go on serving it. */
static void put_starter(Text *out, const Method *method, const char *ending, const char *function,
                        bool callback)
{
    bool stream = method->request_stream;
    put_stub(out, format("%s int %s_%s", deprecation(&method->is), method->stem, ending),
             format("lull_channel *channel, %sconst lull_call_options *options, %slull_call **ret",
                    stream ? "" : format("const %s *request, ", method->request->c.type),
                    callback ? "lull_call_fn *done, void *arg, " : ""),
             format("return %s(channel, %s_method,\n        %s, options, %sret);", function,
                    method->stem, stream ? "NULL" : "(const ProtobufCMessage *)request",
                    callback ? "done, arg, " : ""));
}

static void put_client_stubs(Text *out, const Method *method)
{
    if (method->request_stream || method->response_stream) {
        put_starter(out, method, "start", "lull_channel_start", false);
    } else {
        put_starter(out, method, "wait", "lull_channel_call_wait", false);
        put_starter(out, method, "async", "lull_channel_call_async", true);
    }
    if (method->request_stream)
        put_sender(out, method, "request", method->request);

    const char *type = method->response->c.type;
    if (method->response_stream)
        put_receiver(out, method, "response", method->response);
    else
        put_stub(out, format(" const %s *%s_response", type, method->stem), "lull_call *call",
                 format("return (const %s *)lull_call_response(call);", type));
}

static void put_method(Text *out, const Service *service, const Method *method, size_t index)
{
    put(out, "\n/* ---- rpc %s(%s%s) returns (%s%s) ---- */\n\n", method->is.name,
        method->request_stream ? "stream " : "", method->request->is.name,
        method->response_stream ? "stream " : "", method->response->is.name);
    put(out, "static const lull_method *const %s_method = &%s_methods[%zu];\n", method->stem,
        service->stem, index);
    put_server_stubs(out, method);
    put_client_stubs(out, method);
}

static void put_service(Text *out, const Service *service)
{
    const char *stem = service->stem;
    put(out, "\n/* ==== service %s ==== */\n\n", service->is.full_name);
    put_comments(out, "", &service->is);
    put(out, "typedef struct {\n");
    EACH (const Method, method, service->methods) {
        put_comments(out, "    ", &method->is);
        put_signature(out, format("    void (*%s)", method->member), handler_parameters(method));
        put(out, ";\n");
    }
    if (service->methods.count == 0)
        put(out, "    char unused; /* C has no empty struct */\n");
    put(out, "} %s_handlers;\n\nextern const lull_service %s_service;\n", stem, stem);
    if (service->methods.count > 0)
        put(out, "extern const lull_method %s_methods[%zu];\n", stem, service->methods.count);

    put_stub(
        out, format(" int %s_serve", stem),
        format("lull_server *server, const %s_handlers *handlers, void *arg, "
               "lull_executor *where",
               stem),
        format("return lull_server_add_service(server, &%s_service, handlers, arg, where);", stem));
    EACH (const Method, method, service->methods)
        put_method(out, service, method, method_at);
}

void write_stubs(Text *out, const File *file)
{
    List included = {0};
    put_header_start(out, file, "STUBS", "lull/lull.h");
    put(out, "\n");
    put_own_include(out, file, ".pb-c.h");
    append(&included, file);
    EACH (const Service, service, file->services) {
        EACH (const Method, method, service->methods) {
            put_include(out, &included, method->request->is.file);
            put_include(out, &included, method->response->is.file);
        }
    }
    if (file->services.count > 0)
        put(out, "\n/* Each stub has the ownership, thread rule and errors of the lull function "
                 "that it calls. */\n");
    put_declarations_start(out, file);
    EACH (const Service, service, file->services)
        put_service(out, service);
    put_header_end(out, file);
}
