// The params of component.alter, which system.load takes a list of.
#pragma once

#include "protocol/codec/decoder.h"

// Alters a component in the decoder's world, inside a transaction or not. A "world" among the keys
// must be that one.
wd_status alter_component(Decoder *decoder, const Json *params);
