// What a stream asks for: from the params of stream.subscribe to a subscription. A stream keeps
// them, to be read again after an alter, a change of its rights, or a seek.
//
// All of this belongs to the world's turn.
#pragma once

#include "protocol/access/policy.h"
#include "protocol/codec/query_builder.h"
#include "protocol/stream/subscription.h"

// Reads params whose types have been checked, and gives a reference. `registered` is their query,
// if that is an id.
wd_status subscription_read(HostedWorld *hosted, Decoder *decoder, const Policy *policy,
                            const Json *params, const wd_query *registered,
                            SharedSubscription **subscription);
// Gives a reference to one that differs from `old` in its region.
wd_status subscription_read_move(const SharedSubscription *old, Decoder *decoder,
                                 const Json *within, SharedSubscription **moved);

// All zeros is none.
typedef struct StreamRequest {
    KeptJson params; // With the source of a registered query in place of its id.
    KeptJson within; // Of the last move, if there was one.
} StreamRequest;

// Takes over the bindings of reading the params. `registered` may be NULL.
void stream_request_keep(StreamRequest *request, const Json *params, const SavedQuery *registered,
                         Map bindings);
StreamRequest stream_request_copy(const StreamRequest *request);
void stream_request_free(StreamRequest *request);

// For the world and the policy as they are now.
wd_status stream_request_read_again(const StreamRequest *request, HostedWorld *hosted,
                                    const Policy *policy, SharedSubscription **subscription,
                                    wd_error *error);
