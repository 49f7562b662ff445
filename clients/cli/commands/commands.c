#include "clients/cli/command.h"

#define ANY SIZE_MAX

const Option global_options[] = {
    {"server", "ADDRESS", "HOST:PORT, or a Unix socket's path (127.0.0.1:7373)", OTHER},
    {"world", "NAME", "the world to act on (main)", WORLD},
    {"token", "TOKEN", "log in with this token (WORLDD_TOKEN)", OTHER},
    {"guest", "SECRET", "join the world as this guest, and act as a player (WORLDD_GUEST)", OTHER},
    {"jwt", "TOKEN", "the same with a JSON Web Token (WORLDD_JWT)", OTHER},
    {"join-data", "JSON", "what such a join tells the world's script", OTHER},
    {"timeout", "SECONDS", "give up on a daemon that is silent for this long (120)", OTHER},
    {"json", NULL, "print the result as one line of JSON"},
    {"help", NULL, "show help, for a command if one is given"},
    {"version", NULL, "show the version"},
    {0},
};

static const Option define_options[] = {
    {"relation", NULL, "define a relation to one entity"},
    {"many", NULL, "a relation to many entities"},
    {"acyclic", NULL, "a relation that refuses loops"},
    {"cascade", NULL, "a relation whose sources are despawned with their target"},
    {0},
};

static const Option spawn_options[] = {
    {"ttl", "DURATION", "despawn it after this much of the world's time", OTHER},
    {0},
};

static const Option set_options[] = {
    {"create", NULL, "spawn the entity if none has this name"},
    {"ttl", "DURATION", "despawn it after this much of the world's time, or \"never\"", OTHER},
    {0},
};

static const Option despawn_options[] = {
    {"query", "QUERY", "despawn every match instead", QUERY},
    {"dry-run", NULL, "only count those that would go"},
    {0},
};

// clang-format off
#define AT_OPTION                                                                                  \
    {"at", "WHEN", "of the past: a tick, an RFC 3339 time, or a time ago such as -10m", OTHER}

#define RETAIN_OPTION                                                                              \
    {"retain", "DURATION", "keep this much of its past: seconds, or such as 10m or 1h", OTHER}

#define IDLE_OPTION                                                                                \
    {"idle", "DURATION", "drop it after this long without a player, or \"never\"", OTHER}

#define SLEEP_OPTION {"sleep", NULL, "do not tick without a player"}

#define RANKING_OPTIONS                                                                            \
    {"order", "FIELD[:desc]", "sort by this; repeat it to break ties", FIELD},                     \
    {"nearest", "COMPONENT=PLACE", "sort by distance from X,Y[,Z] or an entity", PLACE},           \
    {"nearest-geo", "COMPONENT=PLACE", "the same on the globe, from LON,LAT or an entity", PLACE}, \
    {"axes", "NAME,...", "the fields that hold those coordinates (x,y or lon,lat)", OTHER},        \
    {"limit", "N", "at most N rows", OTHER},                                                       \
    {"offset", "N", "skip the first N rows", OTHER}

#define GROUPING_OPTIONS                                                                           \
    {"by", "FIELD", "a row for each value of this; may be repeated", FIELD},                       \
    {"count", NULL, "count the entities; the default with --by"},                                  \
    {"count-of", "[NAME=]FIELD", "count those that have a value", FIELD},                          \
    {"sum", "[NAME=]FIELD", "add up the values", FIELD},                                           \
    {"avg", "[NAME=]FIELD", "their mean", FIELD},                                                  \
    {"min", "[NAME=]FIELD", "the least", FIELD},                                                   \
    {"max", "[NAME=]FIELD", "the greatest", FIELD}
// clang-format on

const Option at_options[] = {AT_OPTION, {0}};

static const Option worlds_options[] = {
    {"template", "NAME", "only those that were made from this template", TEMPLATE},
    {"all", NULL, "on a terminal too, list more than ten of a template"},
    {0},
};

static const Option create_options[] = {
    {"template", "NAME", "make it from this template", TEMPLATE},
    {"args", "JSON", "what the template reads as worldd.args", OTHER},
    {"seed", "N", "for math.random (with a template, a random one)", OTHER},
    IDLE_OPTION,
    SLEEP_OPTION,
    {"no-store", NULL, "keep it in memory only"},
    {"rate", "N", "ticks a second (the daemon's --rate)", OTHER},
    RETAIN_OPTION,
    {0},
};

static const Option configure_options[] = {
    {"rate", "N", "ticks a second; at 0 it waits for step", OTHER},
    RETAIN_OPTION,
    IDLE_OPTION,
    SLEEP_OPTION,
    {"no-sleep", NULL, "tick without players too"},
    {0},
};

static const Option fork_options[] = {
    AT_OPTION,
    {"rate", "N", "the fork's ticks a second (0)", OTHER},
    RETAIN_OPTION,
    {0},
};

static const Option history_options[] = {
    {"since", "WHEN", "from this tick, RFC 3339 time, or time ago such as -10m", OTHER},
    {"until", "WHEN", "up to and with this one", OTHER},
    {"limit", "N", "only the first N changes", OTHER},
    {"no-time", NULL, "leave out the time of each tick"},
    {"csv", NULL, "write CSV that a spreadsheet opens as data"},
    {0},
};

static const Option query_options[] = {
    AT_OPTION,
    RANKING_OPTIONS,
    GROUPING_OPTIONS,
    {"csv", NULL, "write CSV that a spreadsheet opens as data"},
    {"jsonl", NULL, "write JSON Lines: an object for each row"},
    {"geojson", NULL, "write GeoJSON: a feature for each row"},
    {"geometry", "FIELD,...", "what places a feature (a record with lon and lat)", FIELD},
    {0},
};

static const Option explain_options[] = {RANKING_OPTIONS, {0}};

static const Option tree_options[] = {
    AT_OPTION,
    {"relation", "NAME", "follow this relation (ChildOf)", COMPONENT},
    {"depth", "N", "show N levels below the roots", OTHER},
    {0},
};

static const Option watch_options[] = {
    AT_OPTION,
    {"speed", "N", "play the past at N times the world's pace (1)", OTHER},
    RANKING_OPTIONS,
    GROUPING_OPTIONS,
    {"events", "NAME,...", "show these events; without a query, only them", OTHER},
    {"every", "N", "only at ticks divisible by N", OTHER},
    {"decimals", "N", "round floats to N decimals", OTHER},
    {"frames", "N", "stop after N frames", OTHER},
    {0},
};

static const Option emit_options[] = {
    {"to", "ENTITY", "of the players, only this one hears it; may be repeated", ENTITY},
    {0},
};

static const Option top_options[] = {
    {"interval", "SECONDS", "between samples (1)", OTHER},
    {"samples", "N", "stop after N samples", OTHER},
    {0},
};

static const Option encoding_options[] = {
    {"encoding", "NAME", "of a file that is not Unicode, such as windows-1252", OTHER},
    {0},
};

static const Option import_options[] = {
    {"key", "COLUMN", "the column that gives each entity its Name", OTHER},
    {"map", "COLUMN=FIELD", "read a column into a field; then only such columns are read", OTHER},
    {"ignore", "COLUMN", "leave out a column that names no field", OTHER},
    {"define", "NAME", "put the other columns into this record, and define it by them", OTHER},
    {"type", "COLUMN=TYPE", "the type of a field that --define makes (inferred)", OTHER},
    {"link", "COLUMN[=RELATION]", "read a column as a relation, and define that if need be", OTHER},
    {"link-by", "WHAT", "a number in a link is a \"name\", or an \"id\" as in an export", OTHER},
    {"missing", "[COLUMN=]WAY", "for a cell without a value: default, nan, omit or reject", OTHER},
    {"rejects", "FILE", "pass over bad rows, and write them to this file", FILE_NAME},
    {"with", "FIELD[=VALUE]", "give every entity this too", ASSIGNMENT},
    {"update", NULL, "write to entities that exist, found by Name or id; the last row wins"},
    {"no-header", NULL, "the file has no header; columns are 1, 2, 3 and so on"},
    {"columns", "NAME,...", "the headings of a file that has no header", OTHER},
    {"skip", "N", "leave out the first N lines", OTHER},
    {"skip-footer", "N", "leave out the last N rows", OTHER},
    {"separator", "CHARACTER", "between cells, or \"tab\" (detected)", OTHER},
    {"decimal", "MARK", "\"point\" or \"comma\" (detected)", OTHER},
    {"null", "TEXT", "a cell that means no value, such as n/a; may be repeated", OTHER},
    {"encoding", "NAME", "of a file that is not Unicode, such as windows-1252", OTHER},
    {0},
};

static const Option system_load_options[] = {
    {"alter", "JSON", "first do this component.alter, all or nothing; may be repeated", OTHER},
    {"encoding", "NAME", "of a file that is not Unicode, such as windows-1252", OTHER},
    {0},
};

static const Option procedure_call_options[] = {
    {"from", "ENTITY", "act as this player; for an admin", ENTITY},
    {"once", "KEY", "a repeat with this key within an hour only gives the first result", OTHER},
    {0},
};

static const Option input_send_options[] = {
    {"seen", "TICK", "the tick, with a fraction, that the player was looking at", OTHER},
    {"from", "ENTITY", "act as this player; for an admin", ENTITY},
    {0},
};

static const Command input_actions[] = {
    {"input describe", "", "list the fields of a player's input", run_input_describe},
    {"input send", "[FIELD=VALUE...]", "send one input, as a player", run_input_send, 0, ANY, INPUT,
     INPUT, input_send_options, "input send x=1 fire=true --from ann"},
    {0},
};

static const Command node_actions[] = {
    {"node drain", "NODE", "have a node hand its worlds over, and take no more", run_node_drain, 1,
     1, NODE},
    {"node resume", "NODE", "let a drained node take worlds again", run_node_resume, 1, 1, NODE},
    {"node adopt", "NODE", "have a node take ownerless worlds, though its code differs",
     run_node_adopt, 1, 1, NODE},
    {0},
};

static const Command procedure_actions[] = {
    {"procedure list", "", "list the procedures and their arguments", run_procedure_list},
    {"procedure call", "NAME [ARG=VALUE...]", "call a procedure and print its value",
     run_procedure_call, 1, ANY, PROCEDURE, ARGUMENT, procedure_call_options,
     "procedure call buy item=sword count=2 --from ann"},
    {0},
};

static const Command system_actions[] = {
    {"system list", "", "list the systems, with their time and errors", run_system_list},
    {"system load", "FILE [NAME]", "run a Lua script as a system, or replace it", run_system_load,
     1, 2, FILE_NAME, SYSTEM, system_load_options, "system load rules.lua"},
    {"system remove", "NAME", "remove a system", run_system_remove, 1, 1, SYSTEM},
    {0},
};

const Command commands[] = {
    {"worlds", "", "list the worlds", run_worlds, .options = worlds_options},
    {"templates", "", "list the templates, with their worlds and players", run_templates},
    {"create", "NAME", "make a world, empty or from a template", run_create, 1, 1, OTHER, NO_WORD,
     create_options, "create duel --template arena --args '{\"map\": \"dunes\"}' --idle 5m"},
    {"info", "", "show the world's tick, time, size, indexes and streams", run_info},
    {"top", "", "show the world live", run_top, .options = top_options},
    {"configure", "", "set the world's rate, its idle time, or the past it keeps", run_configure,
     .options = configure_options, .example = "configure --retain 1h"},
    {"fork", "NAME", "copy the world, as it is or was, to a new one", run_fork, 1, 1, OTHER,
     NO_WORD, fork_options, "fork what-if --at -10m"},
    {"components", "", "list the definitions of components", run_components, .options = at_options},
    {"define", "NAME [TYPE | FIELD:TYPE...]", "define a component", run_define, 1, ANY, OTHER,
     OTHER, define_options, "define Stats hp:i32=100 speed:f32 mood:idle,run"},
    {"types", "LANGUAGE [FILE]", "print the world's types, or a world file's, as source code",
     run_types, 1, 2, LANGUAGE, FILE_NAME, encoding_options, "types python > world_types.py"},
    {"spawn", "[FIELD=VALUE...]", "spawn an entity and print its id", run_spawn, 0, ANY, ASSIGNMENT,
     ASSIGNMENT, spawn_options, "spawn Name=hero Position.x=1.5 Frozen"},
    {"get", "ENTITY [COMPONENT...]", "show an entity's components", run_get, 1, ANY, ENTITY,
     COMPONENT, at_options, "get hero Position"},
    {"history", "ENTITY [COMPONENT...]", "show how an entity changed, tick by tick", run_history, 1,
     ANY, ENTITY, COMPONENT, history_options, "history hero Health --since -10m"},
    {"set", "ENTITY FIELD=VALUE...", "write fields, adding components as needed", run_set, 1, ANY,
     ENTITY, ASSIGNMENT, set_options, "set hero Position.y=2 ChildOf=ship"},
    {"remove", "ENTITY COMPONENT...", "remove components", run_remove, 2, ANY, ENTITY, COMPONENT,
     .example = "remove hero Frozen"},
    {"despawn", "ENTITY...", "despawn entities", run_despawn, 0, ANY, ENTITY, ENTITY,
     despawn_options, "despawn --query 'Health <= 0'"},
    {"resolve", "ENTITY [QUERY]", "show an entity's id and handle", run_resolve, 1, ANY, ENTITY,
     QUERY, at_options, "resolve hero"},
    {"query", "[QUERY]", "show the matching rows, or figures about them", run_query, 0, ANY, QUERY,
     QUERY, query_options, "query 'Name, Position, !Frozen' --order Position.x:desc --limit 10"},
    {"count", "[QUERY]", "count the matches", run_count, 0, ANY, QUERY, QUERY, at_options,
     "count 'Health < 10'"},
    {"explain", "[QUERY]", "tell how a query is answered", run_explain, 0, ANY, QUERY, QUERY,
     explain_options, "explain 'within(Position, 0, 0, 50)'"},
    {"tree", "[ENTITY]", "show the ChildOf hierarchy", run_tree, 0, 1, ENTITY, NO_WORD,
     tree_options, "tree ship --depth 2"},
    {"watch", "[QUERY]", "show changes, a ranking or figures, live", run_watch, 0, ANY, QUERY,
     QUERY, watch_options, "watch 'Name, Position' --decimals 2"},
    {"emit", "NAME [DATA]", "emit an event", run_emit, 1, 2, OTHER, OTHER, emit_options,
     "emit explosion '{\"x\": 1, \"y\": 2}'"},
    {"procedure", "list | call NAME [ARG=VALUE...]", "list and call the world's procedures",
     .first = COMMAND, .actions = procedure_actions},
    {"input", "describe | send [FIELD=VALUE...]", "describe and send players' inputs",
     .first = COMMAND, .actions = input_actions},
    {"step", "[COUNT]", "run ticks", run_step, 0, 1, OTHER},
    {"system", "list | load FILE [NAME] | remove NAME", "look after the world's systems",
     .first = COMMAND, .actions = system_actions},
    {"load", "FILE", "add a world file's contents to the world", run_load, 1, 1, FILE_NAME, NO_WORD,
     encoding_options},
    {"dump", "[FILE]", "write the world as a world file", run_dump, 0, 1, FILE_NAME, NO_WORD,
     at_options},
    {"import", "FILE", "spawn an entity for each row of CSV, JSON Lines or GeoJSON", run_import, 1,
     1, FILE_NAME, NO_WORD, import_options,
     "import cities.csv --key city --map lon=Position.x --map lat=Position.y"},
    {"backup", "FILE", "copy the daemon's store while it runs", run_backup, 1, 1, FILE_NAME},
    {"nodes", "[NODE]", "show a cluster's nodes, or all the worlds of one", run_nodes, 0, 1, NODE},
    {"node", "drain NODE | resume NODE | adopt NODE", "move worlds between a cluster's nodes",
     .first = COMMAND, .actions = node_actions},
    {"call", "METHOD [PARAMS]", "call any method of the protocol", run_call, 1, 2, METHOD, OTHER,
     at_options, "call world.drop '{\"world\": \"arena\"}'"},
    {"help", "[COMMAND]", "show help", run_help, 0, 2, COMMAND},
    {"use", "WORLD", "act on another world from now on", run_use, 1, 1, WORLD,
     .is_interactive_only = true},
    {"exit", "", "leave; so does Ctrl-D", .is_interactive_only = true},
    {0},
};
