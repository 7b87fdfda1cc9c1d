cmake_minimum_required(VERSION 3.16)
project(shop C)

find_package(lull 0.1 REQUIRED)
set(LULL_TARGET lull::lull CACHE STRING "lull::lull, or lull::lull_static")

add_executable(server server.c)
lull_generate(server PROTOS proto/shop/shop.proto IMPORT_DIRS proto)
target_link_libraries(server PRIVATE ${LULL_TARGET})
