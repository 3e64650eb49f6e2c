/* Compiles an expression by precedence climbing. From loosest to tightest:
 *   ?:    ||    &&    < <= > >= == !=    + -    * /    unary - + !    ^ (to the right) */
#include <ctype.h>
#include <string.h>

#include "core/text.h"
#include "core/vec.h"
#include "deck/program.h"

enum { NESTING_LIMIT = 200, LONGEST_PROGRAM = 100000, MOST_INPUTS = 1000, ANY_COUNT = -1 };
enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_POWER };

static const struct {
  const char *symbol;
  int level;
  Operation operation;
} operators[] = {{"||", LEVEL_OR, OP_OR},           {"&&", LEVEL_AND, OP_AND},
                 {"<=", LEVEL_COMPARE, OP_AT_MOST}, {">=", LEVEL_COMPARE, OP_AT_LEAST},
                 {"==", LEVEL_COMPARE, OP_EQUAL},   {"!=", LEVEL_COMPARE, OP_UNEQUAL},
                 {"<", LEVEL_COMPARE, OP_LESS},     {">", LEVEL_COMPARE, OP_GREATER},
                 {"+", LEVEL_SUM, OP_ADD},          {"-", LEVEL_SUM, OP_SUBTRACT},
                 {"*", LEVEL_PRODUCT, OP_MULTIPLY}, {"/", LEVEL_PRODUCT, OP_DIVIDE},
                 {"^", LEVEL_POWER, OP_POWER}};

static double round_half_up(double x)
{
  return floor(x + 0.5);
}

typedef struct {
  const char *name;
  int arguments;
  Operation operation;
  double (*call)(double);
} Function;

static const Function functions[] = {
    {"sin", 1, OP_CALL, sin},         {"cos", 1, OP_CALL, cos},         {"tan", 1, OP_CALL, tan},
    {"asin", 1, OP_CALL, asin},       {"acos", 1, OP_CALL, acos},       {"atan", 1, OP_CALL, atan},
    {"sinh", 1, OP_CALL, sinh},       {"cosh", 1, OP_CALL, cosh},       {"tanh", 1, OP_CALL, tanh},
    {"asinh", 1, OP_CALL, asinh},     {"acosh", 1, OP_CALL, acosh},     {"atanh", 1, OP_CALL, atanh},
    {"log2", 1, OP_CALL, log2},       {"log10", 1, OP_CALL, log10},     {"log", 1, OP_CALL, log},
    {"ln", 1, OP_CALL, log},          {"exp", 1, OP_CALL, exp},         {"rint", 1, OP_CALL, round_half_up},
    {"sqrt", 1, OP_SQRT, NULL},       {"sign", 1, OP_SIGN, NULL},       {"abs", 1, OP_ABS, NULL},
    {"floor", 1, OP_FLOOR, NULL},     {"mod", 2, OP_MOD, NULL},         {"atan2", 2, OP_ATAN2, NULL},
    {"noise", 3, OP_NOISE, NULL},     {"min", ANY_COUNT, OP_MIN, NULL}, {"max", ANY_COUNT, OP_MAX, NULL},
    {"sum", ANY_COUNT, OP_ADD, NULL}, {"avg", ANY_COUNT, OP_ADD, NULL}};

static const Binding built_in_constants[] = {{"pi", PI, NULL}, {"_pi", PI, NULL}, {"_e", 2.71828182845904523536, NULL}};

typedef struct {
  const char *source, *at;
  Scope scope;
  Expression *expression;
  int stack_depth, nesting;
  char *reason; /* the first fault; parsing winds down once it is set */
} Parser;

static void fail(Parser *parser, char *reason)
{
  if (!parser->reason) SWAP(char *, parser->reason, reason);
  free(reason);
  parser->at = "";
}

static void emit(Parser *parser, Instruction instruction)
{
  parser->stack_depth += 1 - operand_count(instruction.operation);
  if (parser->stack_depth > STACK_LIMIT) fail(parser, text_format("it is nested too deeply; simplify it"));
  Expression *expression = parser->expression;
  if (expression->code.count > LONGEST_PROGRAM) fail(parser, text_format("it is too long; simplify it"));
  Instruction *last = expression->code.count ? &expression->code.items[expression->code.count - 1] : NULL;
  if (instruction.operation == OP_POWER && last && last->operation == OP_NUMBER && last->number == 2)
    last->operation = OP_SQUARE; /* which vectorises, as pow does not */
  else
    LIST_PUSH(expression->code, instruction);
}

static void emit_operation(Parser *parser, Operation operation)
{
  emit(parser, (Instruction){.operation = operation});
}

static void emit_number(Parser *parser, double number)
{
  emit(parser, (Instruction){.operation = OP_NUMBER, .number = number});
}

static bool comes_next(Parser *parser, const char *symbol)
{
  while (isspace((unsigned char)*parser->at)) parser->at++;
  return !strncmp(parser->at, symbol, strlen(symbol));
}

static bool accept(Parser *parser, const char *symbol)
{
  if (!comes_next(parser, symbol)) return false;
  parser->at += strlen(symbol);
  return true;
}

static bool is_name_char(char c)
{
  return isalnum((unsigned char)c) || c == '_';
}

/* Explains the text at which `wanted` should have come, knowing the habits of other languages. */
static void fail_unexpected(Parser *parser, const char *wanted)
{
  const char *at = parser->at;
  if (parser->reason) return;
  if (!*at)
    fail(parser, text_format("it ends where %s should come; complete it", wanted));
  else if (*at == ',')
    fail(parser,
         text_format(
             "it has a comma outside a function; write decimals with a point, and thousands without separators"));
  else if (at > parser->source && isdigit((unsigned char)at[-1]) && strchr("_'", *at) && isdigit((unsigned char)at[1]))
    fail(parser, text_format("it has %c between digits; write numbers without separators, as in 1000 or 1e3", *at));
  else if (*at == ';')
    fail(parser, text_format("it has a semicolon; part entries with commas, and write decimals with a point"));
  else if (isdigit((unsigned char)*at))
    fail(parser,
         text_format("\"%s\" stands where %s should; write numbers without spaces, and part entries with commas", at,
                     wanted));
  else if (*at == '=')
    fail(parser, text_format("it has a lone =; compare with =="));
  else if (*at == '*' && at > parser->source && at[-1] == '*')
    fail(parser, text_format("it has **; write powers with ^"));
  else if (*at == '%')
    fail(parser, text_format("it has %%; write a remainder as mod(a, b)"));
  else if (*at == '&' || *at == '|' || !strncmp(at, "and ", 4) || !strncmp(at, "or ", 3))
    fail(parser, text_format("conditions are joined with && and ||"));
  else if (is_name_char(*at) || *at == '(')
    fail(parser, text_format("\"%s\" stands where %s should; write products with *, and leave units out", at, wanted));
  else
    fail(parser, text_format("\"%s\" stands where %s should; correct it", at, wanted));
}

static void expect(Parser *parser, const char *symbol)
{
  if (!accept(parser, symbol)) fail_unexpected(parser, symbol);
}

static int find_name(const Names *names, const char *name)
{
  for (size_t i = 0; i < names->count; i++)
    if (!strcmp(names->items[i], name)) return (int)i;
  return -1;
}

static int intern(Names *names, const char *name)
{
  if (find_name(names, name) < 0) LIST_PUSH(*names, text_format("%s", name));
  return find_name(names, name);
}

static const Binding *find_binding(const Binding *bindings, int count, const char *name)
{
  for (int i = 0; i < count; i++)
    if (!strcmp(bindings[i].name, name)) return &bindings[i];
  return NULL;
}

static const Function *find_function(const char *name)
{
  for (int i = 0; i < LENGTH(functions); i++)
    if (!strcmp(functions[i].name, name)) return &functions[i];
  return NULL;
}

static void fail_unknown_function(Parser *parser, const char *name)
{
  Text known = {0};
  for (int i = 0; i < LENGTH(functions); i++) text_add(&known, "%s%s", i ? " " : "", functions[i].name);
  char *nearest = words_nearest(known.chars, name);
  fail(parser, nearest ? text_format("there is no function %s; did you mean %s?", name, nearest)
                       : text_format("there is no function %s; the functions are %s", name, known.chars));
  free(nearest);
  free(known.chars);
}

static void parse_choice(Parser *parser);
static void parse_binary(Parser *parser, int loosest);

static void parse_call(Parser *parser, const char *name)
{
  const Function *function = find_function(name);
  if (!function) {
    fail_unknown_function(parser, name);
    return;
  }
  int count = 0, between_digits = 0, spaced = 0; /* commas */
  do {
    const char *at = parser->at;
    if (count) between_digits += isdigit((unsigned char)at[-2]) && isdigit((unsigned char)at[0]);
    if (count) spaced += *at == ' ';
    parse_choice(parser);
    if (++count > 1 && function->arguments == ANY_COUNT) emit_operation(parser, function->operation);
  } while (accept(parser, ","));
  expect(parser, ")");
  /* max(x, 0,5) would quietly be 5 or more. */
  if (between_digits && (function->arguments == ANY_COUNT ? spaced : count > function->arguments)) {
    fail(parser,
         text_format(
             "a comma between digits gives %s %d arguments; write decimals with a point, and a space after each comma",
             name, count));
  } else if (function->arguments == count) {
    emit(parser, (Instruction){.operation = function->operation, .call = function->call});
  } else if (function->arguments != ANY_COUNT) {
    fail(parser, text_format("%s has %d arguments; give it %d", name, count, function->arguments));
  } else if (!strcmp(name, "avg")) {
    emit_number(parser, count);
    emit_operation(parser, OP_DIVIDE);
  }
}

/* Copies a definition's instructions in, if there is one of that name. */
static bool splice(Parser *parser, const char *name)
{
  for (int n = 0; n < parser->scope.definition_count; n++) {
    const Expression *part = parser->scope.definitions[n].expression;
    if (strcmp(parser->scope.definitions[n].name, name) != 0) continue;
    for (size_t at = 0; at < part->code.count && !parser->reason; at++) {
      Instruction instruction = part->code.items[at];
      if (instruction.operation == OP_INPUT)
        instruction.input = intern(&parser->expression->inputs, part->inputs.items[instruction.input]);
      emit(parser, instruction);
    }
    for (size_t at = 0; at < part->constants.count; at++)
      intern(&parser->expression->constants, part->constants.items[at]);
    intern(&parser->expression->constants, name);
    return true;
  }
  return false;
}

static void parse_name(Parser *parser)
{
  const char *start = parser->at;
  while (is_name_char(*parser->at)) parser->at++;
  char *name = text_format("%.*s", (int)(parser->at - start), start);
  const Binding *constant = find_binding(parser->scope.constants, parser->scope.constant_count, name);
  if (!constant) constant = find_binding(built_in_constants, LENGTH(built_in_constants), name);
  if (accept(parser, "(")) {
    parse_call(parser, name);
  } else if (constant) {
    intern(&parser->expression->constants, name);
    emit_number(parser, constant->value);
  } else if (parser->expression->inputs.count > MOST_INPUTS) {
    fail(parser, text_format("it has too many unknown names; check them"));
  } else if (!splice(parser, name)) {
    emit(parser, (Instruction){.operation = OP_INPUT, .input = intern(&parser->expression->inputs, name)});
  }
  free(name);
}

static void parse_operand(Parser *parser)
{
  const bool minus = accept(parser, "-"), negation = !minus && accept(parser, "!");
  if (minus || negation || accept(parser, "+")) {
    parse_binary(parser, LEVEL_POWER);
    if (minus || negation) emit_operation(parser, minus ? OP_NEGATE : OP_NOT);
  } else if (accept(parser, "(")) {
    parse_choice(parser);
    expect(parser, ")");
  } else if (isdigit((unsigned char)parser->at[parser->at[0] == '.'])) {
    char *end;
    emit_number(parser, strtod(parser->at, &end));
    parser->at = end;
  } else if (is_name_char(*parser->at)) {
    parse_name(parser);
  } else {
    fail_unexpected(parser, "a number or name");
  }
}

static bool descend(Parser *parser)
{
  if (++parser->nesting > NESTING_LIMIT) fail(parser, text_format("it is nested too deeply; simplify it"));
  return !parser->reason;
}

static void parse_binary(Parser *parser, int loosest)
{
  if (descend(parser)) parse_operand(parser);
  for (bool compared = false;;) {
    int next = 0;
    while (next < LENGTH(operators) && !comes_next(parser, operators[next].symbol)) next++;
    if (next == LENGTH(operators) || operators[next].level < loosest) break;
    const int level = operators[next].level;
    accept(parser, operators[next].symbol);
    /* 0 < x < 1 would compare a truth value with 1, which nobody means. */
    const bool orders = operators[next].symbol[0] == '<' || operators[next].symbol[0] == '>';
    if (orders && compared) fail(parser, text_format("it chains comparisons; write a < x && x < b"));
    compared = orders;
    parse_binary(parser, level == LEVEL_POWER ? level : level + 1);
    emit_operation(parser, operators[next].operation);
  }
  parser->nesting--;
}

static void parse_choice(Parser *parser)
{
  if (descend(parser)) parse_binary(parser, LEVEL_OR);
  if (accept(parser, "?")) {
    parse_choice(parser);
    expect(parser, ":");
    parse_choice(parser);
    emit_operation(parser, OP_CHOOSE);
  }
  parser->nesting--;
}

Expression *expression_compile(const char *source, Scope scope, char **reason)
{
  Parser parser = {source, source, scope, NEW(Expression, 1), 0, 0, NULL};
  parse_choice(&parser);
  if (*parser.at) fail_unexpected(&parser, "an operator");
  *reason = parser.reason;
  if (!parser.reason) return parser.expression;
  expression_free(parser.expression);
  return NULL;
}

static void free_names(Names *names)
{
  for (size_t i = 0; i < names->count; i++) free(names->items[i]);
  free(names->items);
}

void expression_free(Expression *expression)
{
  if (!expression) return;
  free_names(&expression->inputs);
  free_names(&expression->constants);
  free(expression->code.items);
  free(expression);
}

int expression_input_count(const Expression *expression)
{
  return (int)expression->inputs.count;
}

const char *expression_input_name(const Expression *expression, int input)
{
  return expression->inputs.items[input];
}

bool expression_uses(const Expression *expression, const char *input)
{
  return find_name(&expression->inputs, input) >= 0;
}

bool expression_uses_constant(const Expression *expression, const char *constant)
{
  return find_name(&expression->constants, constant) >= 0;
}

bool expression_reserves(const char *name)
{
  return find_function(name) || find_binding(built_in_constants, LENGTH(built_in_constants), name);
}
