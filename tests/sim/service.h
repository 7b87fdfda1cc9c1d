/* The handlers of both servers. */
#pragma once

#include <lull/server.h>

/* Adds the ledger's methods, half of them to run on `elsewhere`, then listens and starts. */
void service_start(lull_server *server, int port, lull_executor *elsewhere);
