repo:
  namespace: ckptlab
  api: v2.2
