/*
 * Array of structures: the components of a lane lie side by side, for values that have three or
 * four. Narrower values would leave most of a vector idle, and stay in channels.
 */
#pragma once

extern const struct llvm_layout aos_layout;
