/* Structure of arrays: a vector holds one component of every lane. */
#pragma once

extern const struct llvm_layout soa_layout;
