#pragma once

__device__ int base();
__device__ int left();
__device__ int right();
__device__ int foreign();
