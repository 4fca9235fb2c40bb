#pragma once

#include "answer.h"
