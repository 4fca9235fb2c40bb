#pragma once

// 42, by way of the GPU if there is one.
int Answer();
