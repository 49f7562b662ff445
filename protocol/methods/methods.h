// The methods, by the file that holds them. table.c says what each takes; their params have been
// checked against that by the time they run.
#pragma once

#include "protocol/match/creation.h"
#include "protocol/past/replay.h"
#include "protocol/session/method.h"
#include "protocol/world/procedures.h"

// table.c
extern const Method METHODS[];
extern const size_t METHOD_COUNT;

// server.c
wd_status server_ping(Call *call);
wd_status server_keepalive(Call *call);
wd_status server_info(Call *call);
wd_status server_workers(Call *call);
wd_status rpc_discover(Call *call);

// node.c
wd_status node_list(Call *call);
wd_status node_drain(Call *call);
wd_status node_resume(Call *call);
wd_status node_adopt(Call *call);

// auth.c
wd_status auth_login(Call *call);
wd_status auth_info(Call *call);
wd_status auth_issue(Call *call);
wd_status auth_revoke(Call *call);
// The result of a login.
void write_login(Buffer *out, const Policy *policy);
// Gives a new token the rights and the ttl in the params of auth.issue.
wd_status read_player_rights(Call *call, Token *token);
wd_status fail_too_many_tokens(Call *call);

// join.c
wd_status auth_join(Call *call);

// input.c
wd_status input_send(Call *call);
wd_status input_describe(Call *call);
wd_status world_clock(Call *call);

// create.c
wd_status world_create(Call *call);
wd_status template_list(Call *call);
// Checks its `world`, if it has one, and keeps each option that no param gives. The `args` of the
// setup then lie in the arena.
wd_status read_new_world(Call *call, Arena *arena, WorldOptions *options);

// world.c
// Both keep a value where no param is given.
wd_status read_world_seconds(Call *call, ParamId param, double *seconds);
wd_status read_world_options(Call *call, WorldOptions *options);
wd_status world_drop(Call *call);
wd_status world_info(Call *call);
wd_status world_configure(Call *call);
wd_status world_step(Call *call);

// list.c
wd_status world_list(Call *call);
// Leaves its object open.
void open_world_summary(Buffer *out, const char *name, WorldStatus status);

// transfer.c
wd_status world_dump(Call *call);
wd_status world_load(Call *call);
wd_status server_backup(Call *call);

// component.c
wd_status component_define(Call *call);
wd_status component_list(Call *call);
wd_status component_alter(Call *call);
wd_status component_drop(Call *call);
wd_status resource_set(Call *call);
wd_status resource_get(Call *call);
wd_status resource_remove(Call *call);
wd_status resource_list(Call *call);

// entity.c
wd_status entity_spawn(Call *call);
wd_status entity_get(Call *call);
wd_status entity_set(Call *call);
wd_status entity_check_set(Call *call);
wd_status entity_remove(Call *call);
wd_status entity_despawn(Call *call);
wd_status entity_link(Call *call);
wd_status entity_unlink(Call *call);
wd_status entity_resolve(Call *call);

// history.c
wd_status entity_history(Call *call);

// batch.c
wd_status batch_spawn(Call *call);
wd_status batch_set(Call *call);
wd_status batch_despawn(Call *call);
wd_status batch_apply(Call *call);

// query.c
wd_status query_register(Call *call);
wd_status query_unregister(Call *call);
wd_status query_run(Call *call);
wd_status query_count(Call *call);
wd_status query_at(Call *call);
wd_status query_single(Call *call);
wd_status query_update(Call *call);
wd_status query_aggregate(Call *call);
wd_status query_csv(Call *call);
// Finds the rows that the call's query, order, offset and limit ask for.
wd_status read_page(Call *call, wd_query **query, Entities *page);

// explain.c
wd_status query_explain(Call *call);

// stream.c
wd_status stream_subscribe(Call *call);
wd_status stream_unsubscribe(Call *call);
wd_status stream_ack(Call *call);
wd_status stream_move_region(Call *call);
// Leaves `*stream` NULL if there is none, or if the call must first follow it to another world.
// There `again` is called.
wd_status find_stream(Call *call, MethodFunction again, Stream **stream);

// seek.c
wd_status stream_seek(Call *call);
// These two keep their value where the params say nothing of it.
wd_status read_speed(Call *call, double *speed);
wd_status read_resumed_moment(Call *call, Moment *moment);
// `resume` is called in the turn of a new playback, and begins with enter_playback.
wd_status go_to_playback(Call *call, Moment moment, MethodFunction resume);
wd_status enter_playback(Call *call);

// event.c
wd_status event_emit(Call *call);

// procedure.c
wd_status procedure_call(Call *call);
wd_status procedure_check_rights(Call *call);
wd_status procedure_list(Call *call);
// procedures_call, at the cost of the caller.
wd_status procedure_run_timed(Call *call, const HostedProcedure *procedure, ProcedureCall *run);
// The player that a call comes from, or that an admin acts as; or zero.
wd_status read_sender(Call *call, wd_entity *from);

// system.c
wd_status system_load(Call *call);
wd_status system_remove(Call *call);
wd_status system_list(Call *call);
