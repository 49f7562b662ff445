// A hosted world's procedures by name: those that modules added to the core, and those of scripts.
// All of this is for the world's turn.
#pragma once

#include "protocol/world/systems.h"

enum { MAX_PROCEDURES = 1024 };

typedef struct HostedProcedure {
    const Signature *signature;
    HostedSystem *system; // Whose script declares it...
    size_t number;        // ...after this many others.
    Procedure *native;    // Or else this.
    ModuleLock *lock;     // NULL if its module is thread-safe.
} HostedProcedure;

// A module's first, and then as their scripts were loaded; NULL past the last.
const HostedProcedure *procedures_at(const HostedWorld *hosted, size_t place);
const HostedProcedure *procedures_find(const HostedWorld *hosted, const char *name);

// For a script of that name that is loading, and has declared `count` so far. A failure is the
// world's error.
wd_status procedures_check_new(const HostedWorld *hosted, const char *script, size_t count,
                               const char *name);
void procedures_add_native(HostedWorld *hosted, Procedure *native, ModuleLock *lock);
// Gives a system these in place of those that it had, and takes the list over.
void procedures_replace(HostedWorld *hosted, HostedSystem *system, Signatures signatures);
// Once no system has any.
void procedures_destroy(HostedWorld *hosted);

// Runs one as a transaction. It gives WD_OK, WD_REFUSED or WD_SCRIPT_FAILED. After a failure, call
// systems_recover once no transaction is open.
wd_status procedures_call(HostedWorld *hosted, const HostedProcedure *procedure,
                          ProcedureCall *call);
