#include "study/findings.h"

#include <string.h>

#include "study/quantity.h"

typedef LIST(Quantity) Quantities;

static const Member *member_at(const Ladder *ladder, int level)
{
  return &ladder->study.members.items[level];
}

static int level_count(const Ladder *ladder)
{
  return (int)ladder->levels.count;
}

/* NULL if none has. */
static const Member *first_finished(const Ladder *ladder)
{
  for (int level = 0; level < level_count(ladder); level++)
    if (member_at(ladder, level)->status == MEMBER_FINISHED) return member_at(ladder, level);
  return NULL;
}

bool findings_can_use(const Ladder *ladder, int level)
{
  if (member_at(ladder, level)->status != MEMBER_FINISHED) return false;
  const double end = member_value(first_finished(ladder), "time");
  return fabs(member_value(member_at(ladder, level), "time") - end) <= 1e-9 * end;
}

/* NaN before the first step. */
static double mean_step(const Member *member)
{
  return member_value(member, "time") / member_value(member, "step");
}

static double step_of(const Ladder *ladder, int level)
{
  const double fixed = ladder->levels.items[level].dt;
  return fixed > 0 ? fixed : mean_step(member_at(ladder, level));
}

static FieldNorm norm_at(const Ladder *ladder, int level, const char *field)
{
  const FieldNorms *norms = &ladder->levels.items[level].norms;
  for (size_t n = 0; n < norms->count; n++)
    if (!strcmp(norms->items[n].name, field)) return norms->items[n];
  return (FieldNorm){NULL, NAN, NAN};
}

/* A pressure that is zero but for noise takes its scale from the velocity. */
static double scale_of(const Ladder *ladder, const char *field)
{
  double scale = 0;
  for (int level = 0; level < level_count(ladder); level++) {
    scale = fmax(scale, norm_at(ladder, level, field).size);
    if (!strcmp(field, "pressure"))
      scale = fmax(scale, ladder->density * pow(norm_at(ladder, level, "velocity").size, 2));
  }
  return scale;
}

/* `source` is the field of a difference, and otherwise a column of the diagnostics. */
static void add_quantity(const Ladder *ladder, QuantityKind kind, const char *source, Quantities *quantities)
{
  Quantity quantity = {.name = text_format("%s%s", kind == QUANTITY_DIFFERENCE ? "difference_" : "", source),
                       .kind = kind,
                       .scale = scale_of(ladder, kind == QUANTITY_ERROR ? source + strlen("error_") : source),
                       .tolerance = ladder->tolerance,
                       .count = level_count(ladder),
                       .readings = NEW(Reading, ladder->levels.count)};
  for (int level = 0; level < quantity.count; level++) {
    const Level *size = &ladder->levels.items[level];
    const double value = kind == QUANTITY_DIFFERENCE ? norm_at(ladder, level, source).difference
                                                     : member_value(member_at(ladder, level), source);
    quantity.readings[level].h = ladder->in_time ? size->dt : 1.0 / size->cells;
    quantity.readings[level].value = findings_can_use(ladder, level) ? value : NAN;
  }
  quantity_assess(&quantity);
  LIST_PUSH(*quantities, quantity);
}

static void gather(const Ladder *ladder, Quantities *quantities)
{
  const Member *first = first_finished(ladder);
  for (size_t i = 0; first && i < first->last.count; i++) {
    const char *name = first->last.items[i].name;
    if (strings_find(&ladder->probes, name) >= 0)
      add_quantity(ladder, QUANTITY_PROBE, name, quantities);
    else if (!strncmp(name, "error_", strlen("error_")))
      add_quantity(ladder, QUANTITY_ERROR, name, quantities);
  }
  const FieldNorms *norms = NULL;
  for (int level = 0; level < level_count(ladder); level++)
    if (ladder->levels.items[level].norms.count) norms = &ladder->levels.items[level].norms;
  for (size_t n = 0; norms && n < norms->count; n++)
    add_quantity(ladder, QUANTITY_DIFFERENCE, norms->items[n].name, quantities);
}

static void put_result(Table *table, int row, const char *prefix, const Quantity *quantity, double value)
{
  char *column = text_format("%s%s", prefix, quantity->name);
  table_put_number(table, row, column, value);
  free(column);
}

static PetscErrorCode write_files(const Ladder *ladder, const Quantities *quantities)
{
  Table table = {0};
  for (int level = 0; level < level_count(ladder); level++) {
    const Member *member = member_at(ladder, level);
    const int cells = ladder->levels.items[level].cells;
    table_put(&table, level, "run", text_format("%s", member->run));
    table_put(&table, level, "status", text_format("%s", member_status_name(member)));
    table_put_number(&table, level, "cells", cells ? (double)cells : NAN);
    table_put_number(&table, level, "dt", step_of(ladder, level));
    member_tabulate(member, &table, level);
  }
  for (size_t n = 0; n < quantities->count; n++) {
    const Quantity *quantity = &quantities->items[n];
    for (int level = 0; level < quantity->count; level++) {
      const Reading *reading = &quantity->readings[level];
      if (quantity->kind == QUANTITY_DIFFERENCE) put_result(&table, level, "", quantity, reading->value);
      put_result(&table, level, "order_", quantity, reading->order);
      if (quantity->kind != QUANTITY_PROBE) continue;
      put_result(&table, level, "extrapolated_", quantity, reading->extrapolated);
      put_result(&table, level, "gci_", quantity, reading->gci);
    }
  }
  const PetscErrorCode code = study_write(&ladder->study, &table, "convergence.csv");
  table_clear(&table);
  return code;
}

/* A field that the run does not use, such as smoke without a source, is the same on every level. */
static bool is_idle_field(const Quantity *quantity)
{
  bool compared = false;
  for (int level = 0; level < quantity->count; level++) {
    const double value = quantity->readings[level].value;
    if (value > BY_PRECISION(1e-14, 1e-7) * quantity->scale) return false;
    compared = compared || !isnan(value);
  }
  const bool is_flow = !strcmp(quantity->name, "difference_velocity") && quantity->scale > 0;
  return compared && quantity->kind == QUANTITY_DIFFERENCE && !is_flow;
}

static void note_level(Ladder *ladder, int level)
{
  const Member *member = member_at(ladder, level);
  const double fixed = ladder->levels.items[level].dt;
  Strings *notes = &ladder->study.notes;
  if (member->status != MEMBER_FINISHED)
    LIST_PUSH(*notes, text_format("%s failed, so no order or difference uses it", member->run));
  else if (!findings_can_use(ladder, level))
    LIST_PUSH(*notes, text_format("%s ended at t = %.10g and %s at %.10g, so no order or difference uses it",
                                  member->run, member_value(member, "time"), first_finished(ladder)->run,
                                  member_value(first_finished(ladder), "time")));
  else if (mean_step(member) < fixed * (1 - 1e-6))
    LIST_PUSH(*notes, text_format("%s shortened steps to land on the end or on output times, so its mean step is %.4g, "
                                  "not %.4g; that disturbs the orders",
                                  member->run, mean_step(member), fixed));
}

static void add_notes(Ladder *ladder, const Quantities *quantities)
{
  for (int level = 0; level < level_count(ladder); level++) note_level(ladder, level);
  for (size_t n = 0; n < quantities->count; n++) {
    const Quantity *quantity = &quantities->items[n];
    char *doubt = is_idle_field(quantity) ? NULL : quantity_doubt(quantity);
    const bool has_floor = ladder->in_time && quantity->kind == QUANTITY_ERROR;
    if (doubt)
      LIST_PUSH(ladder->study.notes,
                text_format("%s: the levels are not in the asymptotic range, because %s%s", quantity->name, doubt,
                            has_floor ? "; it includes the grid's own error, which the differences do not" : ""));
    free(doubt);
  }
}

static int add_rows(const Ladder *ladder, const Quantity *quantity, Table *table, int row)
{
  const int first_row = row;
  for (int level = 0; level < quantity->count; level++) {
    const Reading *reading = &quantity->readings[level];
    if (isnan(reading->value)) continue;
    table_put(table, row, "", row == first_row ? text_format("%s", quantity->name) : NULL);
    table_put_number(table, row, "cells", ladder->in_time ? NAN : (double)ladder->levels.items[level].cells);
    table_put_rounded(table, row, "dt", "%.4g", step_of(ladder, level));
    table_put_rounded(table, row, "value", quantity->kind == QUANTITY_PROBE ? "%#.8g" : "%.4e", reading->value);
    table_put_rounded(table, row, "order", "%.2f", reading->order);
    table_put_rounded(table, row, "extrapolated", "%#.8g", reading->extrapolated);
    table_put_rounded(table, row++, "GCI", "%#.2g%%", 100 * reading->gci);
  }
  return row + (row > first_row); /* an empty row follows */
}

static void print(const Ladder *ladder, const Quantities *quantities, size_t first_note)
{
  const Study *study = &ladder->study;
  Table table = {0};
  for (int n = 0, row = 0; n < (int)quantities->count; n++)
    if (!is_idle_field(&quantities->items[n])) row = add_rows(ladder, &quantities->items[n], &table, row);
  if (table.rows.count) table_print(&table, 1);
  printf("\n");
  for (size_t i = first_note; i < study->notes.count; i++) printf("note: %s\n", study->notes.items[i]);
  if (ladder->probes.count && level_count(ladder) < 4)
    printf("A probe's order needs three levels, and it takes a fourth to show that the order has settled.\n");
  printf("The whole table is %s/convergence.csv.\n", study->request.folder);
  fflush(stdout);
  table_clear(&table);
}

PetscErrorCode findings_publish(Ladder *ladder, bool final)
{
  const size_t printed_notes = ladder->study.notes.count;
  Quantities quantities = {0};
  gather(ladder, &quantities);
  if (final) add_notes(ladder, &quantities);
  const PetscErrorCode code = write_files(ladder, &quantities);
  if (final && !code) print(ladder, &quantities, printed_notes);
  for (size_t n = 0; n < quantities.count; n++) {
    free(quantities.items[n].name);
    free(quantities.items[n].readings);
  }
  free(quantities.items);
  return code;
}
