-- Kong loads no plugin without a schema.
return {
  name = "konglet",
  fields = {
    { config = { type = "record", fields = {} } },
  },
}
