"""The portal's entry point. `ckptlab portal` starts it."""

from frame import show_portal

show_portal()
