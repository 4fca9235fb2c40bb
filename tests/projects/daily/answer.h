#pragma once

constexpr int kAnswer = 4242;
