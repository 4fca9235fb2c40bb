#pragma once

constexpr int kPrivate = 1;
