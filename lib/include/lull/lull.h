/* All of lull's public API. */
#ifndef LULL_H
#define LULL_H

#include <lull/base.h>
#include <lull/call.h>
#include <lull/client.h>
#include <lull/deploy.h>
#include <lull/discovery.h>
#include <lull/executor.h>
#include <lull/log.h>
#include <lull/message.h>
#include <lull/server.h>
#include <lull/service.h>
#include <lull/stats.h>
#include <lull/tls.h>

#endif
