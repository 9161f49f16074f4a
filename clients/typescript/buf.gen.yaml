version: v2
clean: true
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-es
    out: src/generated
    opt: [target=ts, import_extension=js]
  - local: [node, generate-types.js]
    out: src/generated
    opt: [target=ts]
    strategy: all
  - local: [node, generate-readers.js]
    out: src/generated
    opt: [target=ts]
    strategy: all
