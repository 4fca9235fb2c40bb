#include "public.h"

static_assert(kPrivate == 1, "The private header came along.");
