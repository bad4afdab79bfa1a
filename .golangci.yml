version: "2"
linters:
  default: standard
  exclusions:
    generated: lax
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
