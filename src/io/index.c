/* Points and meshes get a ParaView file series. A grid gets an XDMF 2 temporal collection that points into the same
 * VTKHDF files, since ParaView 5.11 cannot read their cell data directly. XDMF lists axes in the order z y x. */
#include "io/index.h"

#include <string.h>

#include "io/folder.h"
#include "io/vtkhdf.h"

static void add_xml_text(Text *text, const char *string)
{
  for (; *string; string++) {
    if (*string == '&' || *string == '<' || *string == '>' || *string == '"')
      text_add(text, "&#%d;", *string);
    else
      text_add(text, "%c", *string);
  }
}

static void add_xdmf_triple(Text *text, const double values[3])
{
  text_add(text, "     <DataItem Format=\"XML\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"3\">");
  for (int axis = 2; axis >= 0; axis--) {
    text_add_number(text, values[axis]);
    text_add(text, axis ? " " : "</DataItem>\n");
  }
}

static void add_xdmf_array(Text *text, const ViewGrid *grid, const ViewArray *array, bool single, const char *frame)
{
  static const char *const number_types[] = {[VALUE_FLOAT64] = "Float",
                                             [VALUE_FLOAT32] = "Float",
                                             [VALUE_INT64] = "Int",
                                             [VALUE_INT32] = "Int",
                                             [VALUE_UINT8] = "UChar"};
  const ValueType type = single && array->type == VALUE_FLOAT64 ? VALUE_FLOAT32 : array->type;
  const char *shape = array->components == 1 ? "Scalar" : array->components == 3 ? "Vector" : "Matrix";
  text_add(text, "    <Attribute Name=\"");
  add_xml_text(text, array->name);
  text_add(text, "\" AttributeType=\"%s\" Center=\"Cell\">\n", shape);
  text_add(text, "     <DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" Dimensions=\"%d %d %d",
           number_types[type], value_size(type), grid->cells[2], grid->cells[1], grid->cells[0]);
  if (array->components > 1) text_add(text, " %d", array->components);
  text_add(text, "\">%s:/VTKHDF/CellData/", frame);
  add_xml_text(text, array->name);
  text_add(text, "</DataItem>\n    </Attribute>\n");
}

static void add_xdmf_frame(Text *text, const View *view, bool single, const char *frame, double time)
{
  const ViewGrid stored = vtkhdf_stored_grid(view), *grid = &stored;
  text_add(text, "   <Grid Name=\"%s\" GridType=\"Uniform\">\n    <Time Value=\"", view->name);
  text_add_number(text, time);
  text_add(text, "\"/>\n    <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%d %d %d\"/>\n", grid->cells[2] + 1,
           grid->cells[1] + 1, grid->cells[0] + 1);
  text_add(text, "    <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n");
  add_xdmf_triple(text, grid->origin);
  add_xdmf_triple(text, grid->spacing);
  text_add(text, "    </Geometry>\n");
  for (size_t i = 0; i < view->arrays.count; i++) add_xdmf_array(text, grid, &view->arrays.items[i], single, frame);
  text_add(text, "   </Grid>\n");
}

static void add_series_frame(Text *text, const char *frame, double time)
{
  text_add(text, "%s    {\"name\": ", text->length ? ",\n" : "");
  text_add_quoted(text, frame);
  text_add(text, ", \"time\": ");
  text_add_number(text, time);
  text_add(text, "}");
}

void index_add_frame(Text *entries, const View *view, bool single, const char *frame, double time)
{
  if (view->kind == VIEW_GRID)
    add_xdmf_frame(entries, view, single, frame, time);
  else
    add_series_frame(entries, frame, time);
}

int index_drop_absent(Text *entries, ViewKind kind, const char *folder)
{
  const char *closing = kind == VIEW_GRID ? "</Grid>\n" : "}";
  Text kept = {0};
  int dropped = 0;
  for (const char *entry = entries->chars, *end; entries->length && (end = strstr(entry, closing)); entry = end) {
    const char *frame = strstr(entry, "frames/");
    char *name = text_format("%.*s", (int)strcspn(frame, ":\""), frame);
    end += strlen(closing);
    if (!kept.length) entry += strspn(entry, ",\n");
    if (folder_holds(folder, name))
      text_add(&kept, "%.*s", (int)(end - entry), entry);
    else
      dropped++;
    free(name);
  }
  free(entries->chars);
  *entries = kept;
  return dropped;
}

char *index_name(const char *view, ViewKind kind)
{
  return text_format("%s.%s", view, kind == VIEW_GRID ? "xmf" : "hdf.series");
}

static bool sizes_differ(const char *entries)
{
  const char *first = strstr(entries, "<Topology");
  for (const char *next = first; next; next = strstr(next + 1, "<Topology"))
    if (strncmp(first, next, strcspn(first, ">")) != 0) return true;
  return false;
}

/* ParaView cuts every image of a series to the size of the first, but not those that lie in a collection of their own.
 * One rank reads such an image, and would wait for the others unless the file is marked as serial. */
static void add_as_collections(Text *text, const char *entries)
{
  for (const char *line = entries, *end; (end = strchr(line, '\n')); line = end + 1) {
    const char *tag = line + strspn(line, " "), *file = strstr(tag, "\">frames/");
    if (!strncmp(tag, "<Grid", 5)) {
      const char *time = end + 1;
      end = strchr(time, '\n');
      text_add(text, "   <Grid Name=\"box\" GridType=\"Collection\" CollectionType=\"Spatial\">\n%.*s\n%.*s",
               (int)(end - time), time, (int)(time - line), line);
    } else if (file && file < end) {
      text_add(text, "%.*sSERIAL:%.*s\n", (int)(file + 2 - line), line, (int)(end - file - 2), file + 2);
    } else {
      text_add(text, "%.*s%s\n", (int)(end - line), line, strncmp(tag, "</Grid", 6) ? "" : "</Grid>");
    }
  }
}

char *index_text(ViewKind kind, const Text *entries)
{
  if (kind != VIEW_GRID)
    return text_format("{\n  \"file-series-version\": \"1.0\",\n  \"files\": [\n%s\n  ]\n}\n", entries->chars);
  Text text = {0};
  text_add(&text, "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n <Domain>\n"
                  "  <Grid Name=\"frames\" GridType=\"Collection\" CollectionType=\"Temporal\">\n");
  sizes_differ(entries->chars) ? add_as_collections(&text, entries->chars) : text_add(&text, "%s", entries->chars);
  text_add(&text, "  </Grid>\n </Domain>\n</Xdmf>\n");
  return text.chars;
}
