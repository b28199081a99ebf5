import os


def sanitizer_options():
    """For CMake, under `make sanitize`. Any finding ends the kernel, which fails its test."""
    if chosen := os.environ.get("CKPTLAB_TEST_SANITIZE"):
        return (f"-DCMAKE_CXX_FLAGS=-g1 -O1 -fsanitize={chosen} -fno-sanitize-recover=all",)
    return ()
