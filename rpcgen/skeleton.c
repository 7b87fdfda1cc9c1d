/* Writes a server that builds, runs and drains, for its user to fill in. */
#include "rpcgen/source.h"
#include "rpcgen/writers.h"

static const char main_start[] =
    "\nint main(int argc, char **argv)\n"
    "{\n"
    "    const char *port = getenv(\"PORT\");\n"
    "    char loopback[64];\n"
    "    snprintf(loopback, sizeof(loopback), \"127.0.0.1:%s\", port ? port : \"50051\");\n"
    "\n"
    "    /* Handlers must not block on a loop. For those that do, pass lull_server_workers(). */\n"
    "    lull_server *server = NULL;\n"
    "    int r = lull_server_new(&server, NULL);\n";

static const char main_end[] =
    "    if (r >= 0)\n"
    "        r = lull_server_enable_reflection(server);\n"
    "    if (r >= 0)\n"
    "        r = lull_server_listen(server, argc > 1 ? argv[1] : loopback, NULL);\n"
    "    if (r >= 0)\n"
    "        r = lull_server_run(server); /* until SIGTERM or SIGINT; then it drains */\n"
    "    lull_server_free(server);\n"
    "    return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;\n"
    "}\n";

static void put_handler(Text *out, const Method *method)
{
    put(out, "\n");
    put_comments(out, "", &method->is);
    put_signature(out, format("static void %s_handler", method->stem), handler_parameters(method));
    put(out, "\n{\n%s    (void)arg;\n", method->request_stream ? "" : "    (void)request;\n");
    if (method->request_stream)
        put(out, "    /* Read with %s_recv_request(). */\n", method->stem);
    if (method->response_stream)
        put(out, "    /* Write with %s_send_response(), and finish with LULL_OK. */\n",
            method->stem);
    else
        put(out, "    /* Answer with %s_reply(). */\n", method->stem);
    put(out, "    lull_call_finish(call, LULL_UNIMPLEMENTED, \"%s is not written yet\");\n}\n",
        method->is.name);
}

static void put_handlers(Text *out, const Service *service)
{
    EACH (const Method, method, service->methods)
        put_handler(out, method);
    put(out, "\nstatic const %s_handlers %s_table = {\n", service->stem, service->stem);
    EACH (const Method, method, service->methods)
        put(out, "    .%s = %s_handler,\n", method->member, method->stem);
    put(out, "%s};\n", service->methods.count == 0 ? "    0,\n" : "");
}

void write_skeleton(Text *out, const List *files)
{
    List services = {0};
    put(out,
        "/* A gRPC server. It listens at its argument, or else on 127.0.0.1 at $PORT or 50051. "
        "*/\n#include <stdio.h>\n#include <stdlib.h>\n\n");
    EACH (const File, file, *files) {
        if (file->services.count > 0)
            put(out, "#include \"%s.lull.h\"\n", file->stem);
        EACH (const Service, service, file->services)
            append(&services, service);
    }
    if (services.count == 0)
        die("there is no service to write a skeleton for: name a file that declares one");

    EACH (const Service, service, services)
        put_handlers(out, service);
    put(out, "%s", main_start);
    EACH (const Service, service, services)
        put(out, "    if (r >= 0)\n        r = %s_serve(server, &%s_table, NULL, LULL_ON_LOOP);\n",
            service->stem, service->stem);
    put(out, "%s", main_end);
}
