/* Statements and functions. A branch that a constant rules out is not emitted, so what it names
 * does not become active. */
#include "compiler/glsl/emit.h"

static void emit_statements(struct glsl_emitter *emitter, const struct glsl_statement *statement);

static void set_variable(struct glsl_emitter *emitter, const struct glsl_variable *variable,
                         const struct ir_ref *value)
{
    struct glsl_place place = glsl_variable_place(emitter, variable);
    glsl_store(emitter, &place, value);
}

/* A variable without an initializer gets zeros, so that it carries nothing round a loop. */
static void emit_declaration(struct glsl_emitter *emitter, const struct glsl_statement *statement)
{
    const struct glsl_type *type = statement->variable->type;
    glsl_set_precision(emitter, statement->variable->precision);
    if (statement->expression) {
        set_variable(emitter, statement->variable, glsl_emit(emitter, statement->expression));
    } else if (glsl_has_components(type)) {
        struct ir_ref zero = ir_zero(&emitter->builder, glsl_ir_type(type));
        set_variable(emitter, statement->variable, (struct ir_ref[]){zero, zero, zero, zero});
    }
}

static void emit_if(struct glsl_emitter *emitter, const struct glsl_statement *statement)
{
    struct ir_ref condition = *glsl_emit(emitter, statement->expression);
    const struct glsl_statement *body = statement->body;
    if (ir_is_constant(condition)) {
        emit_statements(emitter, ir_constant_at(condition, 0).u ? body : statement->otherwise);
    } else if (body && body->kind == GLSL_DISCARD && !statement->otherwise) {
        ir_discard(&emitter->builder, condition);
    } else {
        struct ir_instr *branch = ir_begin_if(&emitter->builder, condition);
        emit_statements(emitter, body);
        ir_begin_else(&emitter->builder, branch);
        emit_statements(emitter, statement->otherwise);
        ir_end(&emitter->builder, branch);
    }
}

static void emit_loop_test(struct glsl_emitter *emitter, const struct glsl_statement *loop)
{
    if (!loop->expression)
        return;
    const struct ir_ref *condition = glsl_emit(emitter, loop->expression);
    if (loop->variable)
        set_variable(emitter, loop->variable, condition);
    ir_jump_if(&emitter->builder, IR_OP_BREAK, GLSL_ALU(emitter, BNOT, *condition));
}

/* What ends an iteration. Each `continue` has a copy of it. */
static void emit_loop_end(struct glsl_emitter *emitter, const struct glsl_statement *loop)
{
    emitter->builder.precision = IR_HIGH;
    if (loop->step)
        glsl_emit(emitter, loop->step);
    if (loop->kind == GLSL_DO_LOOP)
        emit_loop_test(emitter, loop);
}

static void emit_loop(struct glsl_emitter *emitter, const struct glsl_statement *loop)
{
    const struct glsl_statement *outer = emitter->loop;
    struct ir_instr *construct = ir_begin_loop(&emitter->builder);
    emitter->loop = loop;
    if (loop->kind == GLSL_LOOP)
        emit_loop_test(emitter, loop);
    emit_statements(emitter, loop->body);
    emit_loop_end(emitter, loop);
    emitter->loop = outer;
    ir_end(&emitter->builder, construct);
}

static void emit_return(struct glsl_emitter *emitter, const struct glsl_statement *statement)
{
    if (statement->expression) {
        struct glsl_place result = glsl_result_place(emitter, emitter->function);
        glsl_set_precision(emitter, emitter->function->precision);
        glsl_store(emitter, &result, glsl_emit(emitter, statement->expression));
    }
    ir_jump(&emitter->builder, IR_OP_RETURN);
}

static void emit_statements(struct glsl_emitter *emitter, const struct glsl_statement *statement)
{
    for (; statement; statement = statement->next) {
        emitter->builder.precision = IR_HIGH;
        switch (statement->kind) {
        case GLSL_EVALUATE:
            glsl_emit(emitter, statement->expression);
            break;
        case GLSL_DECLARE:
            emit_declaration(emitter, statement);
            break;
        case GLSL_BLOCK:
            emit_statements(emitter, statement->body);
            break;
        case GLSL_IF:
            emit_if(emitter, statement);
            break;
        case GLSL_LOOP:
        case GLSL_DO_LOOP:
            emit_loop(emitter, statement);
            break;
        case GLSL_BREAK:
            ir_jump(&emitter->builder, IR_OP_BREAK);
            return;
        case GLSL_CONTINUE:
            emit_loop_end(emitter, emitter->loop);
            ir_jump(&emitter->builder, IR_OP_CONTINUE);
            return;
        case GLSL_RETURN:
            emit_return(emitter, statement);
            return;
        default:
            ir_discard(&emitter->builder, ir_bool(&emitter->builder, true));
            return;
        }
    }
}

void glsl_emit_functions(struct glsl_emitter *emitter)
{
    const struct compiler_shader *shader = emitter->shader;
    struct ir_shader *code = ir_shader_create(shader->stage);
    emitter->homes = UTIL_NEW_ARRAY(emitter->scratch, struct glsl_home, shader->variable_count);
    emitter->callees =
        UTIL_NEW_ARRAY(emitter->scratch, struct glsl_callee, shader->functions.count);
    emitter->builder.shader = code;
    glsl_function_code(emitter, shader->main);

    /* Callers come first, so by its turn a function is known to be needed, as are the samplers
     * that it may be given. */
    for (unsigned i = 0; i < shader->functions.count; i++) {
        emitter->function = shader->functions.items[i];
        const struct ir_function *function = emitter->callees[emitter->function->index].code;
        if (!function)
            continue;
        emitter->builder = ir_builder_at_end(code, function->body);
        emit_statements(emitter, emitter->function->body);
    }
    emitter->builder = ir_builder_at_end(code, ir_main(code));
}
