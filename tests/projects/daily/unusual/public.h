#pragma once

#include "private.h"
