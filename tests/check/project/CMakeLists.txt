cmake_minimum_required(VERSION 3.18)
project(least CUDA)
add_executable(least least.cu)
